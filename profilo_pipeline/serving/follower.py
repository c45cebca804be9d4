"""The long-lived model server of `profilo up`, which follows deployment.json, and what it tells other processes."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import psutil

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.serving.model_server import backend, start_model_server
from profilo_pipeline.serving.processes import Server
from profilo_pipeline.settings import SERVED_MODEL_NAME, Settings
from profilo_pipeline.storage import read_record, write_record


class Status(msgspec.Struct, frozen=True):
    pid: int
    started: float  # tells the process from a later one with its id
    url: str
    deployment: Deployment | None  # the one that is ready, or that failed
    failure: str | None

    @classmethod
    def of_running(cls, settings: Settings) -> "Status | None":
        try:
            status = read_record(_file(settings), cls)
            return status if psutil.Process(status.pid).create_time() == status.started else None
        except (FileNotFoundError, psutil.NoSuchProcess):
            return None


class Follower:
    def __init__(self, settings: Settings, say: Callable[[str], None]) -> None:
        self._settings, self._say = settings, say
        self._wanted: Deployment | None = None
        self._server: Server | None = None
        self._ready = False
        self._publish(None)

    @property
    def is_settled(self) -> bool:
        return self._ready or self._server is None

    def tend(self) -> None:
        """Call this often. A server that fails is reported, and stays down until the deployment changes."""
        wanted = Deployment.load(self._settings)
        try:
            if wanted != self._wanted:
                self._stop_server()
                self._wanted, self._ready = wanted, False
                self._publish(None)
                self._server = start_model_server(wanted, self._settings) if wanted else None
            if self._server:
                self._server.require_alive()
            if wanted and self._server and not self._ready and self._server.is_ready():
                self._ready = True
                self._publish(wanted)
                self._say(f"Serving version {wanted.model_version} as {SERVED_MODEL_NAME}, with {backend()}.")
        except (ProfiloError, OSError) as error:
            self._stop_server()
            self._publish(wanted, str(error))
            self._say(f"The rules answer alone: {error}")

    def stop(self) -> None:
        self._stop_server()
        _file(self._settings).unlink(missing_ok=True)

    def _stop_server(self) -> None:
        if self._server:
            self._server.stop()
        self._server = None

    def _publish(self, deployment: Deployment | None, failure: str | None = None) -> None:
        me = psutil.Process()
        write_record(
            _file(self._settings), Status(me.pid, me.create_time(), self._settings.url("model"), deployment, failure)
        )


def _file(settings: Settings) -> Path:
    return settings.home / "serving.json"
