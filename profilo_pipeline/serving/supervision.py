"""Keeping a server running."""

import time
from collections.abc import Callable

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.serving.processes import Server

LONGEST_PAUSE_S = 300


class Supervised:
    """A server that is started again whenever it dies, after a pause that doubles while it keeps dying."""

    def __init__(self, start: Callable[[], Server], say: Callable[[str], None], must_start: bool = False) -> None:
        """With `must_start`, `tend` raises if the server fails before it was ever ready."""
        self._start, self._say, self._must_start = start, say, must_start
        self._server: Server | None = None
        self._pause_s, self._due = 1, 0.0  # when to start it; once it is ready, since when
        self.is_ready = False
        self.failure: str | None = None  # until it is ready again

    def tend(self) -> None:
        """Call this often."""
        if self._server is None and time.monotonic() < self._due:
            return
        try:
            self._server = self._server or self._start()
            self._server.require_alive()
            if not self.is_ready and self._server.is_ready():
                if self.failure:
                    self._say(f"{self._server.name} is running again.")
                self.is_ready, self.failure, self._due = True, None, time.monotonic()
                self._must_start = False
        except (ProfiloError, OSError) as error:
            if self.is_ready and time.monotonic() - self._due > LONGEST_PAUSE_S:
                self._pause_s = 1
            self.stop()
            if self._must_start:
                raise ProfiloError(str(error)) from error
            self.failure, self._due = str(error), time.monotonic() + self._pause_s
            self._say(f"{error}. Starting it again in {self._pause_s} s.")
            self._pause_s = min(2 * self._pause_s, LONGEST_PAUSE_S)

    def stop(self) -> None:
        if self._server:
            self._server.stop()
        self._server, self.is_ready = None, False
