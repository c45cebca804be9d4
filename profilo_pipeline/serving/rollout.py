"""Deploying: deployment.json keeps a new model only after a real request to it got a valid answer."""

import time
from collections.abc import Callable
from dataclasses import replace

from profilo_pipeline.diagnosis.evidence.gather import gather
from profilo_pipeline.errors import ModelError, ProfiloError
from profilo_pipeline.profiles.reading import read_run
from profilo_pipeline.profiles.source import Source
from profilo_pipeline.prompting.answer import Answer
from profilo_pipeline.prompting.prompt import build_prompt
from profilo_pipeline.serving.client import ask
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.serving.follower import Status
from profilo_pipeline.serving.model_server import start_model_server
from profilo_pipeline.serving.processes import free_port
from profilo_pipeline.settings import Settings

TEST_INPUT = "Data loading: 60%\nGPU utilization: 38%"


def roll_out(deployment: Deployment, settings: Settings, start_timeout_s: float) -> Answer:
    def request(url: str) -> Answer:
        prompt = build_prompt(gather(read_run([Source.from_text(TEST_INPUT)]).profile))
        try:
            return ask(url, prompt, start_timeout_s)
        except ModelError as error:
            raise ModelError(f"version {deployment.model_version} failed its test request: {error}") from error

    if status := Status.of_running(settings):
        # Through the running server, because a GPU may have no room for a second.
        previous = Deployment.load(settings)
        deployment.save(settings)
        try:
            _wait(lambda: _is_served(deployment, settings), start_timeout_s)
            return request(status.url)
        except BaseException:
            previous.save(settings) if previous else Deployment.clear(settings)
            raise
    temporary = replace(settings, host="127.0.0.1", ports={"model": free_port()})
    server = start_model_server(deployment, temporary)
    try:
        _wait(server.is_ready, start_timeout_s)
        answer = request(temporary.url("model"))
    finally:
        server.stop()
    deployment.save(settings)
    return answer


def _is_served(deployment: Deployment, settings: Settings) -> bool:
    status = Status.of_running(settings)
    if status is None:
        raise ProfiloError("`profilo up` ended during the deployment")
    if status.deployment == deployment and status.failure:
        raise ProfiloError(status.failure)
    return status.deployment == deployment


def _wait(ready: Callable[[], bool], timeout_s: float) -> None:
    deadline = time.monotonic() + timeout_s
    while not ready():
        if time.monotonic() > deadline:
            raise ProfiloError(f"the model server was not ready within {timeout_s:.0f} s")
        time.sleep(0.5)
