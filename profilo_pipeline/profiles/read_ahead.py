"""Using the second core: Polars and file reads let go of the GIL, so the next piece can be prepared meanwhile."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Piece = TypeVar("Piece")


def read_ahead(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """One piece ahead, so memory stays bounded. No piece may be None."""
    remaining = iter(pieces)
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(next, remaining, None)
        while (piece := coming.result()) is not None:
            coming = worker.submit(next, remaining, None)
            yield piece
