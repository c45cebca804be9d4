"""From paths, uploads and pasted text to Profiles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePath

import polars as pl

from profilo_pipeline.errors import InputError
from profilo_pipeline.profiles.merging import merge
from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.readers import all_readers, pasted_metrics
from profilo_pipeline.profiles.runs import run_folder, separate_runs
from profilo_pipeline.profiles.source import Source
from profilo_pipeline.storage import fingerprint

MOST_NOTES = 5


@dataclass(frozen=True)
class Refusal:
    file: str
    cause: str

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"


@dataclass(frozen=True)
class Run:
    profile: Profile
    sources: Sequence[Source]

    @property
    def id(self) -> str:
        """The same for the same content, wherever it lies and whatever it is called."""
        return fingerprint(sorted({source.digest for source in self.sources}))


def sources_at(paths: Iterable[str | PathLike[str]]) -> list[Source]:
    """The named files, and those under the named folders except hidden ones."""
    sources = []
    for path in map(Path, paths):
        if path.is_dir():
            found = (file for file in sorted(path.rglob("*")) if file.is_file() or not file.exists())
            visible = [file for file in found if not any(part[0] == "." for part in file.relative_to(path).parts)]
            sources += [Source(str(file), file) for file in visible]
        elif path.exists() and not path.is_file():
            # A pipe, as from <(command), can be read only once.
            sources.append(Source.from_text(path.read_bytes(), str(path)))
        else:
            sources.append(Source(str(path), path))
    return sources


def read_run(sources: Sequence[Source]) -> Run:
    """Everything given, as one run. Refused only if none of it can be read."""
    parts, refusals = _read_each(sources)
    if not parts:
        more = f" (nor could {len(refusals) - 1} more files be read)" if len(refusals) > 1 else ""
        raise InputError(f"{refusals[0]}{more}" if refusals else "there are no files to read")
    notes = [f"passed over {refusal}" for refusal in refusals[:MOST_NOTES]]
    if len(refusals) > MOST_NOTES:
        notes.append(f"passed over {len(refusals) - MOST_NOTES} more files")
    if len(parts) > 1 and len(runs := separate_runs(parts)) > 1:
        notes.append(
            f"{runs[0][0].files[0]} and {runs[1][0].files[0]} look like separate runs, but were read as one; "
            "diagnose them one at a time"
        )
    return _run(parts, sources, notes)


def find_runs(sources: Sequence[Source]) -> Iterator[Run | Refusal]:
    """The separate runs in a tree, a folder at a time, and the files that could not be read."""
    folders = defaultdict(list)
    for source in sources:
        folders[run_folder(PurePath(source.name))].append(source)
    for neighbours in folders.values():
        parts, refusals = _read_each(neighbours)
        yield from refusals
        for run in separate_runs(parts):
            yield _run(run, neighbours)


def _run(parts: Sequence[Profile], sources: Sequence[Source], notes: Sequence[str] = ()) -> Run:
    profile = merge(parts, notes)
    return Run(profile, [source for source in sources if source.name in profile.files])


def _read_each(sources: Sequence[Source]) -> tuple[list[Profile], list[Refusal]]:
    parts, refusals = [], []
    for source in sources:
        try:
            parts += _read(source)
        except InputError as error:
            refusals.append(Refusal(source.name, str(error).removeprefix(f"{source.name}: ")))
    return parts, refusals


def _read(source: Source) -> list[Profile]:
    if not source.raw_head or source.head.isspace():
        raise source.error("is empty")
    # A tool's own format is the better reading of lines that also look like `Label: value`.
    readers = [reader for reader in all_readers() if reader is not pasted_metrics and reader.recognises(source)]
    if not readers and source.head and (source.pasted or pasted_metrics.recognises(source)):
        readers = [pasted_metrics]
    if not readers:
        raise source.error("is not in a profile format that Profilo reads")
    try:
        return [reader.read(source) for reader in readers]
    except (pl.exceptions.PolarsError, ValueError, TypeError, OverflowError, RecursionError) as error:
        # Damage takes too many forms to name each, and one file must not stop the others.
        cause = str(error).partition("\n")[0][:120]
        raise source.error(f"looks like {readers[0].FORMAT} but is malformed ({cause})") from error
