"""Zip and tar archives as the files that they hold.

A member's name is only a label. Its content goes to a temporary file with a generated name, so
nothing in an archive can choose where anything is written, and links are not followed.
"""

import io
import lzma
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from profilo_pipeline.profiles import limits
from profilo_pipeline.profiles.source import CHUNK_BYTES, Source

_ZIP, _XZ, _BZIP2 = b"PK\x03\x04", b"\xfd7zXZ\0", b"BZh9"
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError, ValueError)


def is_archive(source: Source) -> bool:
    return source.raw_head.startswith((_ZIP, _XZ, _BZIP2)) or source.raw_head[257:262] == b"ustar"


@dataclass
class _Budget:
    """Shared by an archive and those inside it, so that nesting cannot multiply the limits."""

    outermost: Source
    files: int = 0
    bytes: int = 0

    def spend(self, size: int) -> None:
        self.files += 1
        self.bytes += size
        if self.files > limits.MOST_FILES:
            raise self.outermost.error(f"holds more than the limit of {limits.MOST_FILES:,} files")
        if cause := limits.excess(self.bytes, self.outermost.size):
            raise self.outermost.error(cause)


def unpack(archive: Source, depth: int = 1, budget: _Budget | None = None) -> list[Source]:
    budget = budget or _Budget(archive)
    if depth > limits.MOST_ARCHIVE_DEPTH:
        raise budget.outermost.error(f"nests archives more than {limits.MOST_ARCHIVE_DEPTH} deep")
    members: list[Source] = []
    try:
        with archive.open() as file:
            for name, content in (_zip_members if archive.raw_head.startswith(_ZIP) else _tar_members)(file, budget):
                parts = [part for part in PurePosixPath(name.replace("\\", "/")).parts if part not in ("/", "..")]
                if not any(part.startswith((".", "__MACOSX")) for part in parts):
                    members.append(member := _temporary("/".join([archive.name, *parts])))
                    _copy(content, member)
    except RuntimeError as error:
        raise archive.error("is encrypted, or packed by a method that Python cannot read") from error
    except _DAMAGE as error:
        if not members or getattr(error, "errno", None):
            raise archive.error(f"cannot be unpacked ({error})") from error
        for member in members:
            member.warnings.append("its archive is cut off or damaged; what came before that was read")
    if not members:
        raise archive.error("is an archive with no files in it")
    members.sort(key=lambda member: member.name)
    return [
        each for member in members for each in (unpack(member, depth + 1, budget) if is_archive(member) else [member])
    ]


def _zip_members(file: IO[bytes], budget: _Budget) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        # zipfile reads no more of a member than its entry declares.
        for entry in entries:
            budget.spend(entry.file_size)
        for entry in entries:
            with archive.open(entry) as content:
                yield entry.filename, content


def _tar_members(file: IO[bytes], budget: _Budget) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file) as archive:
        for entry in archive:
            budget.spend(entry.size)
            if entry.isreg():
                yield entry.name, archive.extractfile(entry) or io.BytesIO()


def _temporary(name: str) -> Source:
    with tempfile.NamedTemporaryFile(prefix="profilo-", delete=False) as file:
        source = Source(name, Path(file.name))
    weakref.finalize(source, Path(file.name).unlink, missing_ok=True)
    return source


def _copy(content: IO[bytes], member: Source) -> None:
    with Path(str(member.content)).open("wb") as file:
        while piece := content.read(CHUNK_BYTES):
            file.write(piece)
