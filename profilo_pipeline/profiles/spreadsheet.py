"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable

import polars as pl

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_bytes(table: pl.DataFrame | Iterable[Iterable[object]]) -> bytes:
    """A frame with its header, or plain rows. None is blank; text that starts like a formula gains an apostrophe."""
    rows = [table.columns, *table.iter_rows()] if isinstance(table, pl.DataFrame) else table
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue().encode(errors="replace")


def inert(cell: object) -> object:
    live = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if live else cell
