"""Megatron-LM training logs."""

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.readers._log_lines import Row, tells
from profilo_pipeline.profiles.readers._megatron_lines import ELAPSED, WORDS, read_log, step_figure
from profilo_pipeline.profiles.source import Source

FORMAT = "training-log"


def recognises(source: Source) -> bool:
    return tells(source, WORDS, rf"{ELAPSED} *\|") and not tells(source, WORDS, f"{ELAPSED}/")


def read(source: Source) -> Profile:
    return read_log(source, FORMAT, _field)


def _field(line: int, label: str, text: str) -> list[Row]:
    row = step_figure(line, label, text)
    # ROCm's fork gives the used part of GPU memory as a fraction.
    if label.lower() == "mem usages" and "value" in row:
        row |= {"value": 100 * row["value"], "unit": "%"}
    return [row]
