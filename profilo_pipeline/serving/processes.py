"""Child processes that end when they are told to, with everything that they started."""

import os
import shutil
import signal
import socket
import subprocess
import sysconfig
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from profilo_pipeline.errors import ProfiloError

GRACE_S = 15


def find_program(name: str) -> str | None:
    """In this Python's environment first, which need not be activated."""
    return shutil.which(name, path=os.pathsep.join((sysconfig.get_path("scripts"), os.environ.get("PATH", ""))))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def require_free(host: str, port: int, setting: str) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise ProfiloError(
            f"cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}); set {setting}"
        ) from error


def stop_on_signals() -> None:
    """Treat SIGTERM and a closed terminal as Ctrl-C, so that clean-up runs."""
    # SIGINT too: shells make background jobs ignore it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)


class Server:
    def __init__(
        self,
        name: str,
        command: Sequence[str],
        health_url: str,
        logs: Path,
        *,
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
    ) -> None:
        self.name = name
        self.log = logs / f"{name}.log"
        self._health_url = health_url
        logs.mkdir(parents=True, exist_ok=True)
        with self.log.open("wb") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                env={**os.environ, **(environment or {})},
                cwd=folder,
                start_new_session=True,
            )

    def require_alive(self) -> None:
        if (status := self._process.poll()) is not None:
            last = self.log.read_text(errors="replace").strip().rpartition("\n")[2][:200]
            raise ProfiloError(f"{self.name} ended with status {status} ({last}); see {self.log}")

    def is_ready(self) -> bool:
        self.require_alive()
        try:
            return httpx.get(self._health_url, timeout=2, trust_env=False).is_success
        except httpx.HTTPError:
            return False

    def stop(self) -> None:
        # Listed before any ends: some leave the process group, and an orphan cannot be traced to us.
        family = []
        if self._process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process(self._process.pid).children(recursive=True)
        self._signal_group(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_S)
        self._signal_group(signal.SIGKILL)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()

    def _signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
