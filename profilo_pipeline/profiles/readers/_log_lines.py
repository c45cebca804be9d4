"""Finding figures in the logs of frameworks and benchmarks.

Patterns stay strings until they are used: every reader is imported on each start, and few are needed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any

from profilo_pipeline.profiles.quantities import UNITS, first_quantity
from profilo_pipeline.profiles.schemas import Row
from profilo_pipeline.profiles.source import HEAD_BYTES, Source

# Every rank prints its start-up warnings before the first step, so a log can say what it is very late.
SEARCHED_BYTES = 16 << 20
FLAGS = re.IGNORECASE | re.MULTILINE
NUMBER = r"\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"


def tells(source: Source, words: Iterable[str], pattern: str) -> bool:
    """Whether a log has `pattern`. One of the lower-case `words` is in each match, and rules most files out cheaply."""
    searched, is_log = _searched(source)
    return any(word in searched for word in words) and bool(
        re.search(pattern, source.text if is_log else source.head, FLAGS)
    )


@lru_cache(maxsize=1)
def _searched(source: Source) -> tuple[str, bool]:
    head = source.head
    if len(source.raw_head) < HEAD_BYTES or not head or _is_data(head):
        return head.lower(), False
    return next(source.chunks(SEARCHED_BYTES), b"").decode().lower(), True


def _is_data(head: str) -> bool:
    """Traces and counter tables run to gigabytes, and must not be loaded to learn that they are no logs."""
    lines = head.replace(", ", "").split("\n")[:-1]
    is_table = any(sum(line.count(separator) > 1 for line in lines) >= 0.8 * len(lines) for separator in ",;\t")
    return is_table or re.match(r'\s*(\[\s*)?\{\s*"', head) is not None


def numbered(text: str, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match, with the line that it starts on."""
    line, counted = 1, 0
    for match in re.finditer(pattern, text, FLAGS):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        yield line, match


def in_base_unit(value: float, unit: str | None) -> Row:
    base, scale = UNITS.get((unit or "").lower(), (unit, 1))
    return {"value": value * scale, "unit": base}


def figure(line: int | None, section: str, label: str, text: str, unit: str | None = None, **more: Any) -> Row:
    """A row of `metrics`. `unit` is for a figure that has none of `UNITS` after it or in its label."""
    row = {"line": line, "section": section, "label": label, "text": text, **more}
    quantity = first_quantity(text, label)
    if not quantity:
        return row
    return row | (quantity._asdict() if quantity.unit else in_base_unit(quantity.value, unit))


def setting(line: int | None, label: str, text: str) -> Row:
    value = float(text) if re.fullmatch(NUMBER, text) else None
    return {"line": line, "section": "settings", "label": label, "text": text[:80], "value": value}


def first_settings(text: str, pattern: str) -> list[Row]:
    """From a pattern whose groups are a name and its value. Ranks and restarts print them again."""
    found: dict[str, Row] = {}
    for line, match in numbered(text, pattern):
        found.setdefault(match[1], setting(line, match[1], match[2]))
    return list(found.values())


def named_devices(text: str) -> list[Row]:
    names = re.findall(r"Instinct[ _]MI\d{3}[AX]?(?![A-Za-z\d])", text)
    return [{"name": name} for name in dict.fromkeys(name.replace("_", " ") for name in names)]


def clock_time(text: str) -> datetime | None:
    """Without its zone, which logs seldom state: good for differences only."""
    found = re.search(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?", text)
    try:
        return datetime.fromisoformat(found[0]) if found else None
    except ValueError:
        return None


def clock_seconds(text: str) -> float:
    """Of "1:02:03.5" or "02:03"."""
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))


def steps_between(logged: Sequence[tuple[int, datetime | None]]) -> list[Row]:
    """A step's duration is the mean since the step logged before it."""
    steps: list[Row] = [{"step": step} for step, _ in logged]
    for row, ((before, then), (step, now)) in zip(steps[1:], pairwise(logged), strict=True):
        if then and now and now > then and step > before:
            row["duration_ns"] = round((now - then).total_seconds() * 1e9 / (step - before))
    return steps


def restart_warnings(steps: Sequence[Row]) -> list[str]:
    restarts = sum(later["step"] < earlier["step"] for earlier, later in pairwise(steps))
    return [f"its steps start over, so it holds {restarts + 1} runs; diagnose them one at a time"] if restarts else []
