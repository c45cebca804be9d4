"""Trained adapters on disk: `adapters/<key>/`, where the key covers all that went into one."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.prompting.prompt import PROMPT_VERSION
from profilo_pipeline.storage import new_folder, read_record, write_record

Metrics = dict[str, float]
OnMetrics = Callable[[int, Metrics], None]


class TrainingRecord(msgspec.Struct, frozen=True):
    base_model: str
    prompt_version: int
    history: list[tuple[int, Metrics]]
    answers: str = "bare"


def record_of(adapter: Path) -> TrainingRecord:
    if not all((adapter / name).is_file() for name in ("adapter_model.safetensors", "training.json")):
        raise ProfiloError(f"{adapter}: the adapter is missing; delete what is left of it and train it again")
    return read_record(adapter / "training.json", TrainingRecord)


def train_once(
    adapter: Path, base_model: str, answers: str, train: Callable[[Path, OnMetrics], None], on_metrics: OnMetrics
) -> None:
    """Train into `adapter`, or if that was done before, replay its metrics."""
    if adapter.exists():
        for step, metrics in record_of(adapter).history:
            on_metrics(step, metrics)
        return
    history = []

    def remember(step: int, metrics: Metrics) -> None:
        history.append((step, metrics))
        on_metrics(step, metrics)

    with new_folder(adapter) as draft:
        train(draft, remember)
        write_record(draft / "training.json", TrainingRecord(base_model, PROMPT_VERSION, history, answers))
