"""Delimited tables as tools write them and spreadsheets save them again."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import polars as pl

from profilo_pipeline.profiles.read_ahead import read_ahead
from profilo_pipeline.profiles.source import Source

MOST_LINES_ABOVE_HEADER = 200
MOST_HEADER_BYTES = 1 << 20
# Each piece costs a few milliseconds besides its parsing.
PIECE_BYTES = 24 << 20

_SEPARATORS = ",;\t"


def column_key(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", title.lower()).strip("_")


@dataclass(frozen=True)
class Header:
    titles: tuple[str, ...]  # as written
    columns: tuple[str, ...]  # as column_key spells them; a repeated one is followed by `#` and its position
    separator: str
    line: str


def find_header(source: Source, *required: str) -> Header | None:
    """The first line that has all the `required` column keys, under any titles and log lines."""
    header = next((header for header in _candidates(source.head) if set(required) <= set(header.columns)), None)
    if header and source.head.endswith(header.line):
        # With thousands of counters, the header alone is longer than the head.
        start = next(source.chunks(MOST_HEADER_BYTES)).decode()
        return _header(header.line + re.split(r"[\r\n]", start.partition(header.line)[2], maxsplit=1)[0])
    return header


@lru_cache(maxsize=2)
def _candidates(head: str) -> list[Header]:
    lines = head.split("\n", MOST_LINES_ABOVE_HEADER)[:MOST_LINES_ABOVE_HEADER]
    return [_header(line) for line in lines if any(separator in line for separator in _SEPARATORS)]


def _header(line: str) -> Header:
    separator = max(_SEPARATORS, key=line.count)
    try:
        titles = tuple(title.strip() for title in next(csv.reader([line], delimiter=separator)))
    except csv.Error:
        titles = ()
    columns: dict[str, None] = {}
    for at, key in enumerate(map(column_key, titles)):
        columns[f"{key}#{at}" if key in columns else key] = None
    return Header(titles, tuple(columns), separator, line)


def read_table(source: Source, header: Header, types: Mapping[str, Any]) -> pl.DataFrame:
    """The columns named in `types`, converted. One that the file lacks is null."""
    table = pl.concat(read_pieces(source, header, types))
    absent = types.keys() - set(header.columns)
    return table.with_columns(pl.lit(None, types[column]).alias(column) for column in types if column in absent)


def read_pieces(source: Source, header: Header, types: Mapping[str, Any]) -> Iterator[pl.DataFrame]:
    """Those of the columns in `types` that the file has, a few megabytes of rows at a time; at least one piece."""
    titles = dict(zip(header.columns, header.titles, strict=True))
    types = {column: dtype for column, dtype in types.items() if column in titles}
    keys = header.separator.join(f'"{column}"' for column in header.columns).encode() + b"\n"
    parse = partial(
        pl.read_csv, separator=header.separator, infer_schema=False, columns=list(types), truncate_ragged_lines=True
    )
    # Blank rows and trailing log lines fill one cell at most; files joined with `cat` repeat the header.
    fewest_cells = min(2, len(types))
    for rows in read_ahead(_whole_rows(source, header, keys)):
        if any(dtype.is_numeric() for dtype in types.values()):
            # What a tool wrote parses directly. Only what fails here needs a look at each cell.
            try:
                piece = parse(rows, schema_overrides=types).select(list(types))
            except pl.exceptions.PolarsError:
                pass
            else:
                if not any(_is_padded(piece[column]) for column, dtype in types.items() if not dtype.is_numeric()):
                    complete = not any(piece.null_count().row(0))
                    yield piece if complete else piece.filter(_filled(types) >= fewest_cells)
                    continue
        try:
            cells = parse(rows)
        except pl.exceptions.PolarsError as error:
            raise source.error("has a row with unbalanced quotes") from error
        repeated = pl.all_horizontal(pl.col(column).eq_missing(titles[column]) for column in types)
        cells = cells.filter(_filled(cells.schema) >= fewest_cells, ~repeated)
        yield pl.DataFrame([_column(source, cells[column], header, dtype) for column, dtype in types.items()])


def _is_padded(texts: pl.Series) -> bool:
    return texts.unique().cast(pl.String).str.contains(r"^\s|\s$|\xa0").any()


def _filled(types: Mapping[str, Any]) -> pl.Expr:
    return pl.sum_horizontal(
        pl.col(column).is_not_null() if dtype.is_numeric() else pl.col(column) != "" for column, dtype in types.items()
    )


def _whole_rows(source: Source, header: Header, keys: bytes) -> Iterator[bytes]:
    """Each piece starts with the line `keys`, and is copied only once: at gigabytes, copies cost as much as parsing."""
    chunks = source.chunks(PIECE_BYTES)
    pending = next(chunks)
    if b"\n" not in pending:
        pending = pending.replace(b"\r", b"\n")
    if b"\x1b" in pending or b"```" in pending:
        pending, chunks = source.text.encode(), iter(())
    pending = pending.partition(header.line.encode())[2].partition(b"\n```")[0]
    for chunk in chunks:
        if cut := chunk.rfind(b"\n") + 1:
            yield b"".join((keys, pending, memoryview(chunk)[:cut]))
            pending = b""
        pending += chunk[cut:]
    rows, _, last = pending.rpartition(b"\n")
    yield keys + rows + b"\n"
    if last.strip():
        fields = next(
            csv.reader([last.decode()[: csv.field_size_limit()].replace("\r", "")], delimiter=header.separator)
        )
        if len(fields) >= len(header.columns) and last.count(b'"') % 2 == 0:
            yield keys + last
        else:
            source.warnings.append("its last row is cut off and was left out")


def _column(source: Source, cells: pl.Series, header: Header, dtype: Any) -> pl.Series:
    if not dtype.is_numeric():
        return cells.str.strip_chars().str.replace_all("\xa0", " ", literal=True).cast(dtype)
    numbers = cells.cast(dtype, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    title = header.titles[header.columns.index(cells.name)]
    text = _plain_numbers(cells, header.separator, dtype.is_integer())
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


def _plain_numbers(cells: pl.Series, separator: str, whole: bool) -> pl.Series:
    text = cells.str.replace_all(r"[\s'%]", "")
    text = text.set(text.str.contains(r"(?i)^(|-|n/?a|nan|null|none)$").fill_null(False), None)
    # A file separated by semicolons comes from a locale with a decimal comma, if it has commas at all.
    grouped = text.drop_nulls().str.contains(r"^-?\d{1,3}(,\d{3})*(\.\d+)?$").all() and separator != ";"
    if grouped:
        return text.str.replace_all(",", "")
    if (whole and separator == ";") or text.str.contains(r",|\..*\.").any():
        # A spreadsheet leaves a cell that it took for text as it was, decimal point and all.
        dots_group = text.str.contains(r"^-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$").fill_null(False)
        return text.str.replace_all(".", "", literal=True).zip_with(dots_group, text).str.replace(",", ".")
    return text
