"""Primus training logs: Megatron's, with running averages and several memory figures in a field."""

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.readers._log_lines import Row, tells
from profilo_pipeline.profiles.readers._megatron_lines import ELAPSED, WORDS, read_log, step_figure
from profilo_pipeline.profiles.source import Source

FORMAT = "training-log"


def recognises(source: Source) -> bool:
    return tells(source, WORDS, f"{ELAPSED}/")


def read(source: Source) -> Profile:
    return read_log(source, FORMAT, _field)


def _field(line: int, label: str, text: str) -> list[Row]:
    start, _, last_word = label.rpartition(" ")
    names, values = last_word.split("/"), text.split("/")
    if len(names) == len(values) > 1 and not last_word.startswith("("):
        # "hip mem usage/free/total/usage_ratio: 193GB/63GB/256GB/75%"
        return [step_figure(line, f"{start} {name}", value) for name, value in zip(names, values, strict=True)]
    # Of "current/average": the average carries the slow first step along.
    return [step_figure(line, label, values[0])]
