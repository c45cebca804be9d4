"""One time limit for all the requests of an answer."""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from queue import Empty, SimpleQueue

from profilo_pipeline.errors import ModelError


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._end = seconds, time.monotonic() + seconds

    @property
    def left_s(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def missed(self, who: str) -> ModelError:
        return ModelError(f"{who} did not answer within {self._seconds:.0f} s")

    def watch(self, chunks: Generator[bytes, None, None], who: str) -> Iterator[bytes]:
        """Reads in a thread: a socket's timeout starts anew with each byte, and does not cover a name's lookup."""
        arrived: SimpleQueue[bytes | Exception | None] = SimpleQueue()
        abandoned = threading.Event()

        def read() -> None:
            try:
                # Closing the connection makes the server stop generating.
                with closing(chunks):
                    for chunk in chunks:
                        if abandoned.is_set() or not self.left_s:
                            return
                        arrived.put(chunk)
                arrived.put(None)
            except Exception as error:
                arrived.put(error)

        threading.Thread(target=read, daemon=True).start()
        try:
            while (item := arrived.get(timeout=self.left_s)) is not None:
                if isinstance(item, Exception):
                    raise item
                yield item
        except Empty:
            raise self.missed(who) from None
        finally:
            abandoned.set()
