"""Decoding a large JSON array on two cores. Decoding holds the GIL, so the second half goes to another process.

Each half is dressed as a JSON file of its own. A cut in the wrong place leaves the first half
unbalanced, so any trouble in either just means reading the file in one piece.
"""

import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from profilo_pipeline.errors import InputError
from profilo_pipeline.profiles.source import CHUNK_BYTES, Source

Result = TypeVar("Result")

SMALLEST_BYTES = 96 << 20
# What this process decodes while the other is starting.
HEAD_START_BYTES = 48 << 20


@dataclass(eq=False)
class _FirstHalf(Source):
    end: int = 0

    def raw_chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        left = self.end
        for chunk in super().raw_chunks(size):
            if len(chunk) >= left:
                yield chunk[:left] + b"]}"
                return
            left -= len(chunk)
            yield chunk


@dataclass(eq=False)
class _SecondHalf(Source):
    start: int = 0
    opening: bytes = b""

    def raw_chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        with self.open() as file:
            file.seek(self.start)
            yield self.opening + file.read(size)
            yield from iter(lambda: file.read(size), b"")


def in_halves(source: Source, key: str, decode: Callable[[Source], Result]) -> list[Result]:
    """`decode` of each half of the array under `key`, or of the whole file. It must be a module's function."""
    gap = _middle_gap(source)
    if gap is None:
        return [decode(source)]
    first = _FirstHalf(source.name, source.content, end=gap[0])
    second = _SecondHalf(source.name, source.content, start=gap[1], opening=b'{"%b":[' % key.encode())
    # -P keeps the working folder, which may hold anything, off the import path.
    command = [sys.executable, "-P", "-c", f"import {__name__} as halves; halves.help_parent()"]
    with subprocess.Popen(
        command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as helper:
        try:
            assert helper.stdin
            helper.stdin.write(pickle.dumps((decode, second)))
            results = [decode(first)]
            answer = helper.communicate()[0]
            if not first.warnings and helper.returncode == 0:
                result, warnings = pickle.loads(answer)
                source.warnings += warnings
                return [*results, result]
        except (InputError, OSError):
            pass
        finally:
            helper.kill()
    return [decode(source)]


def _middle_gap(source: Source) -> tuple[int, int] | None:
    """Where one item ends and the next begins, in a plain UTF-8 file on disk that is worth sharing out."""
    if not isinstance(source.content, Path) or source.size < SMALLEST_BYTES or (os.cpu_count() or 1) < 2:
        return None
    middle = (source.size + HEAD_START_BYTES) // 2
    with source.open() as file:
        is_plain = re.match(rb'\s*\{\s*"', file.read(64))
        file.seek(middle)
        gap = re.search(rb'\}\s*,\s*(\{)\s*"', file.read(1 << 20))
    return (middle + gap.start() + 1, middle + gap.start(1)) if is_plain and gap else None


def help_parent() -> None:
    function, half = pickle.load(sys.stdin.buffer)
    pickle.dump((function(half), half.warnings), sys.stdout.buffer)
    sys.stdout.flush()
    # The parent is waiting, and there is nothing to clean up.
    os._exit(0)
