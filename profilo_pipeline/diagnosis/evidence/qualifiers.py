"""Which typed figures are measurements of the run as it is now, and not peaks, targets or hearsay."""

import re
from collections.abc import Iterable, Iterator, Sequence

from profilo_pipeline.diagnosis.evidence.model import Measurement
from profilo_pipeline.profiles.schemas import PROSE, Row

# Figures of one thing that differ by more than this are of different runs, kernels or sizes.
AGREEMENT = 0.25

_REFERENCE = (
    r"(?<!of )(?<!of the )(?<!% )\bpeak\b(?! mem| vram)|theoret|target|expect|\bspecs?\b|datasheet"
    r"|advertis|should|ideal"
    r"|\bgoal|\bwant|threshold|baseline|\bI read\b"
)
_NOT_A_READING = r"\b(above|below|under|over|than|up to|if|would|could)\b[^.,]{0,12}\d"
_OFF_THE_CRITICAL_PATH = r"(?<!not )(?<!n't )(?<!non-)\b(once|one.?(time|off)|at start.?up|overlapped|hidden)\b"


def is_current_measurement(row: Row) -> bool:
    label, text = row["label"], row["text"] or ""
    if re.search(_REFERENCE, label, re.IGNORECASE):
        return False
    if row["section"] == PROSE and re.search(_NOT_A_READING, text, re.IGNORECASE) and row["unit"] == "%":
        return False
    return not re.search(_OFF_THE_CRITICAL_PATH, text, re.IGNORECASE)


def disagree(values: Sequence[float]) -> bool:
    return bool(values) and max(values) - min(values) > AGREEMENT * max(values)


def unambiguous(measurements: Iterable[Measurement], warnings: list[str]) -> Iterator[Measurement]:
    by_metric: dict[str, list[Measurement]] = {}
    for measurement in measurements:
        by_metric.setdefault(measurement.metric, []).append(measurement)
    for first, *others in by_metric.values():
        if disagree([each.value for each in (first, *others)]):
            warnings.append(
                f"the text gives different figures for {first.kind.label}, so none was used; paste one run at a time"
            )
        else:
            yield first
