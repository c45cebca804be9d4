"""torchtitan training logs."""

import re
from collections.abc import Iterator
from datetime import datetime

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.readers._log_lines import (
    Row,
    clock_time,
    figure,
    first_settings,
    named_devices,
    numbered,
    restart_warnings,
    steps_between,
    tells,
)
from profilo_pipeline.profiles.source import Source

FORMAT = "training-log"

_STEP = r"step: *(\d+) +loss: *\S+ ([^\n]{0,200}?\b[tw]ps: *\d[^\n]{0,200}?mfu: *(?:[\d.]+%|N/A))"
_SETTING = r"\b((?:local|global) batch size|gradient accumulation steps|sequence length) (\d+),"
_UNITS = {"tps": "tokens/s", "wps": "tokens/s", "tflops": "tflops"}


def recognises(source: Source) -> bool:
    return tells(source, ("mfu:",), _STEP)


def read(source: Source) -> Profile:
    text = source.text
    metrics = first_settings(text, _SETTING)
    logged: list[tuple[int, datetime | None]] = []
    leader = None
    for line, match in numbered(text, _STEP):
        step = int(match[1])
        prefix = text[max(0, match.start() - 300) : match.start()].rpartition("\n")[2]
        named = re.search(r"(?i)\[rank[ -]?(\d+)|^ *(\d+): ", prefix)
        rank = int(named[1] or named[2]) if named else None
        metrics += [row | {"step": step, "rank": rank} for row in _figures(line, match[2])]
        # Ranks log the same steps, not always in order. The first to speak times them.
        leader = leader if logged else rank
        if rank == leader and (not logged or logged[-1][0] != step):
            logged.append((step, clock_time(prefix)))
    steps = steps_between(logged)
    warnings = restart_warnings(steps)
    return Profile.of(source, FORMAT, warnings=warnings, steps=steps, metrics=metrics, devices=named_devices(text))


def _figures(line: int, fields: str) -> Iterator[Row]:
    for label, value, percent in re.findall(
        r"(?i)\b(memory|[tw]ps|tflops|mfu): *(\d[^\s(]*)(?: ?\(([\d.]+%)\))?", fields
    ):
        yield figure(line, "steps", label, value, _UNITS.get(label.lower()))
        if percent:
            yield figure(line, "steps", f"{label} (%)", percent)
