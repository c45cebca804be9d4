"""Using the second core: Polars and file reads let go of the GIL, so the next piece can be prepared meanwhile."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Piece = TypeVar("Piece")


def read_ahead(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """One piece ahead, so memory stays bounded. No piece may be None."""
    # In the caller's context, by which the app knows whose progress is being logged.
    remaining, context = iter(pieces), copy_context()
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(context.run, lambda: next(remaining, None))
        while (piece := coming.result()) is not None:
            coming = worker.submit(context.run, lambda: next(remaining, None))
            yield piece
