"""A built wheel, used away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "profilo_pipeline"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


def test_the_wheel_holds_every_file_of_the_package(wheel):
    files = (file for file in PACKAGE.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {file.relative_to(ROOT).as_posix() for file in files}


def test_the_command_and_the_app_work_from_the_installed_wheel(wheel, tmp_path):
    # The dependencies are this environment's, and the package itself comes first from the wheel.
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    environment = os.environ | {"PYTHONPATH": str(site)}
    sample = site / "profilo_pipeline" / "dashboard" / "samples" / "counters"
    report = json.loads(run(site / "bin" / "profilo", "diagnose", sample, "--json", env=environment))
    assert (report["gpu"], report["findings"][0]["bottleneck"]) == ("MI300X", "lds_pressure")
    assert "__shared__" in report["findings"][0]["fix"]["code"]

    script = "import pages; print(pages.SCRIPT, pages.press(pages.visit(), 'Four ranks').header[0].value)"
    environment["PYTHONPATH"] += os.pathsep + str(ROOT / "tests")
    shown = run(sys.executable, "-c", script, env=environment)
    assert shown.strip() == f"{site}/profilo_pipeline/dashboard/app.py The ranks wait for a slow one"
