"""`profilo up`."""

import signal
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import click

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.serving.follower import Follower, Status
from profilo_pipeline.serving.processes import Server, require_free, stop_on_signals
from profilo_pipeline.settings import Settings

TITLES = {"app": "Diagnose", "dagster": "Dagster", "mlflow": "MLflow"}
_HEALTH = {"app": "/_stcore/health", "dagster": "/server_info", "mlflow": "/health"}


@click.command()
def up() -> None:
    """Start the app, Dagster, MLflow and the model server. Ctrl-C ends them all."""
    settings = Settings.load()
    settings.open_home()
    if running := Status.of_running(settings):
        raise ProfiloError(f"`profilo up` is already running for {settings.home}, as process {running.pid}")
    for service, port in settings.ports.items():
        require_free(settings.host, port, f"PROFILO_{service.upper()}_PORT")
    stop_on_signals()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            _serve(settings, stack)
        finally:
            click.echo("Stopping.", err=True)
            # A second Ctrl-C would cut the clean-up short and leave servers behind.
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)


def _serve(settings: Settings, stack: ExitStack) -> None:
    click.echo(f"Starting; the logs are in {settings.home / 'logs'}", err=True)
    model = Follower(settings, partial(click.echo, err=True))
    stack.callback(model.stop)
    servers = []
    for name, (command, environment) in _commands(settings).items():
        health = settings.url(name) + _HEALTH[name]
        servers.append(
            Server(name, [sys.executable, "-m", *command], health, settings.home / "logs", environment=environment)
        )
        stack.callback(servers[-1].stop)
    while not (all(server.is_ready() for server in servers) and model.is_settled):
        model.tend()
        time.sleep(0.5)
    for name, title in TITLES.items():
        click.echo(f"{title:<10}{settings.url(name)}")
    waiting = "" if Deployment.load(settings) else "  (starts once the pipeline has deployed a champion)"
    click.echo(f"{'Model':<10}{settings.url('model')}/v1{waiting}")
    while True:
        model.tend()
        for server in servers:
            server.require_alive()
        time.sleep(1)


def _commands(settings: Settings) -> dict[str, tuple[list[str], dict[str, str]]]:
    # Here, so that `profilo --help` does not wait for Dagster and MLflow.
    from profilo_pipeline.resources.instance import dagster_home
    from profilo_pipeline.tracking.runs import Tracker, store_uri

    # Creates the database, so that the server and a first pipeline run do not both try to.
    Tracker(settings)
    host, port = settings.host, {name: str(number) for name, number in settings.ports.items()}
    home = {"PROFILO_HOME": str(settings.home)}
    app = str(Path(__file__).parents[1] / "dashboard" / "app.py")
    streamlit = {
        "address": host,
        "port": port["app"],
        "headless": "true",
        "fileWatcherType": "none",
        "maxUploadSize": "2048",
    }
    mlflow = ["--backend-store-uri", store_uri(settings), "--no-serve-artifacts", "--workers", "1"]
    mlflow += ["--default-artifact-root", (settings.home / "mlflow-artifacts").as_uri()]
    return {
        "app": (
            [
                "streamlit",
                "run",
                app,
                "--client.toolbarMode=viewer",
                *(f"--server.{k}={v}" for k, v in streamlit.items()),
            ],
            home,
        ),
        "dagster": (
            ["dagster", "dev", "-m", "profilo_pipeline.definitions", "--host", host, "--port", port["dagster"]],
            home | {"DAGSTER_HOME": str(dagster_home(settings))},
        ),
        "mlflow": (
            ["mlflow", "server", *mlflow, "--host", host, "--port", port["mlflow"]],
            # Its job runner, which Profilo has no use for, is several more processes.
            {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        ),
    }
