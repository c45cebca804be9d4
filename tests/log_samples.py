"""Reading the samples of framework logs and benchmarks, as files or as edited pastes."""

from pathlib import Path

from profilo_pipeline.profiles.reading import read_run, sources_at
from profilo_pipeline.profiles.source import Source

SAMPLES = Path(__file__).parent / "samples"


def read(path):
    return read_run(sources_at([SAMPLES / path])).profile


def text_of(path):
    return (SAMPLES / path).read_text()


def paste(text):
    return read_run([Source.from_text(text)]).profile


def values(profile, label):
    return profile["metrics"].filter(label=label)["value"].to_list()


def results(profile, metric):
    return profile["benchmarks"].filter(metric=metric)["value"].to_list()


def readings(profile, metric, **where):
    return profile["telemetry"].filter(metric=metric, **where)["value"].to_list()


def warns(profile, words):
    return any(words in warning for warning in profile.warnings)


def stores(profile, words):
    return any(words in rows.drop("source", "process").write_csv() for rows in profile.tables.values())
