"""Delimited tables as tools write them and spreadsheets save them again."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import polars as pl

from profilo_pipeline.profiles.source import Source

MOST_LINES_ABOVE_HEADER = 200


def column_key(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_")


@dataclass(frozen=True)
class Header:
    titles: tuple[str, ...]  # as written
    columns: tuple[str, ...]  # as column_key spells them
    separator: str
    line: str


def find_header(source: Source, *required: str) -> Header | None:
    """The first line that has all the `required` column keys, under any titles and log lines."""
    return next((header for header in _candidates(source.head) if set(required) <= set(header.columns)), None)


@lru_cache(maxsize=2)
def _candidates(head: str) -> list[Header]:
    headers = []
    for line in head.split("\n", MOST_LINES_ABOVE_HEADER)[:MOST_LINES_ABOVE_HEADER]:
        separator = max(",;\t", key=line.count)
        if separator in line:
            titles = tuple(title.strip() for title in next(csv.reader([line], delimiter=separator)))
            headers.append(Header(titles, tuple(map(column_key, titles)), separator, line))
    return headers


def read_table(source: Source, header: Header, types: Mapping[str, Any]) -> pl.DataFrame:
    """The columns named in `types`, converted. One that the file lacks is null."""
    present = [column for column in types if column in header.columns]
    pieces = [_convert(source, cells, header, types) for cells in _cells(source, header, present)]
    table = pl.concat(pieces) if pieces else pl.DataFrame(schema={column: types[column] for column in present})
    return table.with_columns(pl.lit(None, types[column]).alias(column) for column in types if column not in present)


def _cells(source: Source, header: Header, wanted: list[str]) -> Iterator[pl.DataFrame]:
    names = [f"{key}#{at}" if key in header.columns[:at] else key for at, key in enumerate(header.columns)]
    for rows in _whole_rows(source, header):
        try:
            cells = pl.read_csv(
                header.separator.join(f'"{name}"' for name in names).encode() + b"\n" + rows,
                separator=header.separator,
                infer_schema=False,
                columns=wanted,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.PolarsError as error:
            raise source.error("has a row with unbalanced quotes") from error
        # Blank rows and trailing log lines fill one cell at most; files joined with `cat` repeat the header.
        filled = pl.sum_horizontal(pl.all().str.len_bytes() > 0) >= min(2, len(wanted))
        repeated = pl.all_horizontal(pl.col(key).eq_missing(header.titles[names.index(key)]) for key in wanted)
        yield cells.filter(filled & ~repeated).select(wanted)


def _whole_rows(source: Source, header: Header) -> Iterator[bytes]:
    chunks = source.chunks()
    pending = next(chunks)
    if b"\n" not in pending:
        pending = pending.replace(b"\r", b"\n")
    if b"\x1b" in pending or b"```" in pending:
        pending, chunks = source.text.encode(), iter(())
    pending = pending.partition(header.line.encode())[2].partition(b"\n```")[0]
    for chunk in chunks:
        cut = pending.rfind(b"\n") + 1
        yield pending[:cut]
        pending = pending[cut:] + chunk
    rows, _, last = pending.rpartition(b"\n")
    yield rows + b"\n"
    if last.strip():
        fields = next(
            csv.reader([last.decode()[: csv.field_size_limit()].replace("\r", "")], delimiter=header.separator)
        )
        if len(fields) >= len(header.columns) and last.count(b'"') % 2 == 0:
            yield last
        else:
            source.warnings.append("its last row is cut off and was left out")


def _convert(source: Source, cells: pl.DataFrame, header: Header, types: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame([_column(source, column, header, types[column.name]) for column in cells])


def _column(source: Source, cells: pl.Series, header: Header, dtype: Any) -> pl.Series:
    if not dtype.is_numeric():
        return cells.cast(dtype)
    numbers = cells.cast(dtype, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    title = header.titles[header.columns.index(cells.name)]
    text = _plain_numbers(cells, header.separator)
    floats = text.cast(pl.Float64, strict=False)
    unreadable = cells.filter(floats.is_null() & text.is_not_null())
    if len(unreadable):
        raise source.error(f"column {title} holds {unreadable[0][:40]!r}, which is not a number")
    if dtype.is_float():
        return floats
    if (text.str.contains(r"^\d(\.\d{0,8})?[eE]\+?(1\d)$") & (floats > 1e11)).any():
        source.warnings.append(f"a spreadsheet rounded column {title}, so it was not used; give the original file")
        return numbers.clear(len(numbers))
    # Through a float only where there is no other way: timestamps exceed its 53 bits.
    return text.str.replace(r"\.\d*$", "").cast(dtype, strict=False).fill_null(floats.round().cast(dtype, strict=False))


def _plain_numbers(cells: pl.Series, separator: str) -> pl.Series:
    text = cells.str.replace_all(r"[\s'%]", "")
    text = text.set(text.str.contains(r"(?i)^(|-|n/?a|nan|null|none)$").fill_null(False), None)
    # A file separated by semicolons comes from a locale with a decimal comma, if it has commas at all.
    grouped = text.drop_nulls().str.contains(r"^-?\d{1,3}(,\d{3})*(\.\d+)?$").all() and separator != ";"
    if grouped:
        return text.str.replace_all(",", "")
    if text.str.contains(r",|\..*\.").any():
        return text.str.replace_all(".", "", literal=True).str.replace(",", ".")
    return text
