"""`profilo up` with all its servers, and the page in a real browser."""

import json
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from command import PROFILO, processes_of, profilo
from playwright.sync_api import expect, sync_playwright
from streamlit.testing.v1 import AppTest

import profilo_pipeline
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.serving.processes import free_port
from profilo_pipeline.settings import DEFAULT_PORTS, Settings

TRACE = Path(__file__).parent / "samples" / "torch-trace" / "misaligned.json"


@pytest.fixture(autouse=True)
def _free_ports(monkeypatch, settings):
    for service in DEFAULT_PORTS:
        monkeypatch.setenv(f"PROFILO_{service.upper()}_PORT", str(free_port()))


@contextmanager
def up():
    with subprocess.Popen([PROFILO, "up"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield [process.stdout.readline() for _ in DEFAULT_PORTS]
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0


def test_a_port_in_use_is_reported_with_its_setting(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("PROFILO_MLFLOW_PORT", str(taken.getsockname()[1]))
        done = profilo("up")
    assert done.returncode == 1
    assert "set PROFILO_MLFLOW_PORT" in done.stderr


def test_the_page_diagnoses_a_paste_and_says_who_answered():
    page = AppTest.from_file(
        str(Path(profilo_pipeline.__file__).parent / "dashboard" / "app.py"), default_timeout=30
    ).run()
    page.text_area[0].set_value("Kernel: k\nVALUUtilization: 20% ![x](http://localhost/x.png)")
    page.button[0].click().run()
    assert page.header[0].value == "Lanes of a wave take different paths"
    assert "rules. The model did not answer: none is deployed" in page.text[0].value
    assert not any("x.png" in element.value for element in [*page.markdown, *page.caption, *page.subheader])


@pytest.mark.full
def test_up_starts_without_a_champion_follows_the_deployment_and_leaves_nothing(trained, settings, monkeypatch):
    monkeypatch.setenv("PROFILO_RECIPE", str(trained.recipe))
    shutil.copytree(trained.settings.home, settings.home)
    Deployment.clear(settings)
    settings = Settings.load()
    with up() as lines:
        assert all(any(settings.url(service) in line for line in lines) for service in DEFAULT_PORTS)
        assert "none is deployed" in profilo("diagnose", TRACE, "--engine", "model").stderr

        assert profilo(*trained.arguments).returncode == 0
        report = json.loads(profilo("diagnose", TRACE, "--engine", "model", "--json").stdout)
        assert (report["engine"], report["findings"][0]["bottleneck"]) == ("model", "gemm_misalignment")
        assert httpx.get(settings.url("mlflow") + "/api/2.0/mlflow/registered-models/get?name=profiloai").is_success

        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            expect.set_options(timeout=60_000)
            page.goto(settings.url("app"))
            page.locator("input[type=file]").set_input_files(TRACE)
            expect(page.get_by_text("misaligned.json")).to_be_visible()
            page.get_by_role("button", name="Diagnose").click()
            expect(page.get_by_text(f"Engine: model, version {report['model_version']}")).to_be_visible()

            page.goto(settings.url("dagster") + "/asset-groups")
            page.get_by_role("button", name="Materialize all").click()
            assert statuses_once_done(settings, runs=3) == ["SUCCESS"] * 3
    assert [command for command in processes_of(settings.home) if "pytest" not in " ".join(command)] == []


def statuses_once_done(settings, runs):
    for _ in range(240):
        reply = httpx.post(
            settings.url("dagster") + "/graphql",
            json={"query": "{runsOrError {... on Runs {results {status}}}}"},
            timeout=30,
        )
        statuses = [run["status"] for run in reply.json()["data"]["runsOrError"]["results"]]
        if len(statuses) == runs and set(statuses) <= {"SUCCESS", "FAILURE"}:
            break
        time.sleep(1)
    return statuses
