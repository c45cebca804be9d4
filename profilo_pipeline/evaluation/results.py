"""Benchmarks on disk: `benchmarks/<key>/answers.parquet`, and `benchmarks/latest.json`."""

from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec
import polars as pl

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.evaluation.scores import Score, count
from profilo_pipeline.settings import Settings
from profilo_pipeline.storage import fingerprint, new_folder, read_record, write_record


class Result(msgspec.Struct, frozen=True):
    at: datetime
    dataset_hash: str
    adapters: dict[str, str]  # keys, by engine
    answers: str  # the key for `load_answers`
    scores: list[Score]


def result_of(answers: pl.DataFrame, dataset_hash: str, adapters: Mapping[str, str]) -> Result:
    key = fingerprint(answers.drop("seconds").rows())
    return Result(datetime.now(UTC), dataset_hash, dict(adapters), key, count(answers))


def save(settings: Settings, answers: pl.DataFrame, dataset_hash: str, adapters: Mapping[str, str]) -> Result:
    result, root = result_of(answers, dataset_hash, adapters), settings.open_home() / "benchmarks"
    with new_folder(root / result.answers) as draft:
        answers.write_parquet(draft / "answers.parquet")
    write_record(root / "latest.json", result)
    return result


def latest(settings: Settings) -> Result | None:
    file = settings.home / "benchmarks" / "latest.json"
    return read_record(file, Result) if file.exists() else None


def load_answers(settings: Settings, key: str) -> pl.DataFrame:
    file = settings.home / "benchmarks" / key / "answers.parquet"
    if not file.exists():
        raise ProfiloError(f"{file}: the benchmark's answers are gone; materialize benchmark_scores again")
    return pl.read_parquet(file, glob=False)
