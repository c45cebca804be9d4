"""Evaluation cases that a user supplies. They are scored and never trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from profilo_pipeline.errors import InputError
from profilo_pipeline.profiles.reading import Run, read_run, sources_at
from profilo_pipeline.profiles.source import Source


class _Line(msgspec.Struct):
    label: str
    id: str | int | None = None
    also_acceptable: list[str] = []
    path: str | None = None  # relative to the cases file
    input: str | None = None


@dataclass(frozen=True)
class Case:
    id: str
    accepted: tuple[str, ...]  # the label first
    run: Run | None  # None if no reader reads it, which counts against every engine


def load_cases(files: Iterable[str]) -> dict[str, list[Case]]:
    """By the name of their file."""
    suites: dict[str, list[Case]] = {}
    for file in map(Path, dict.fromkeys(files)):
        lines = [
            (number, line) for number, line in enumerate(Source(str(file), file).text.split("\n"), 1) if line.strip()
        ]
        if not lines:
            raise InputError(f"{file}: has no cases")
        name = f"{file.stem}-{len(suites) + 1}" if file.stem in suites else file.stem
        suites[name] = [_case(file, number, line) for number, line in lines]
    return suites


def _case(file: Path, number: int, text: str) -> Case:
    try:
        line = msgspec.json.decode(text, type=_Line)
    except msgspec.DecodeError as error:
        raise InputError(f"{file}, line {number}: {error}") from error
    if line.path is not None and (file.parent / line.path).exists():
        sources = sources_at([file.parent / line.path])
    elif line.input is not None:
        sources = [Source.from_text(line.input)]
    else:
        cause = f"{line.path} does not exist" if line.path else "a case needs `path` or `input`"
        raise InputError(f"{file}, line {number}: {cause}")
    try:
        run = read_run(sources)
    except InputError:
        run = None
    return Case(str(line.id or number), (line.label, *line.also_acceptable), run)
