import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from profilo_pipeline.settings import NO_TELEMETRY, Settings

os.environ.update(NO_TELEMETRY)
hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
hypothesis_settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    """Each test has a home and a working folder of its own, whatever the developer's are."""
    for name in [name for name in os.environ if name.startswith("PROFILO_") or name == "BASE_MODEL"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PROFILO_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return Settings.load()


@pytest.fixture
def corpus():
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the corpus of real profiles beside the checkout")
    return SHARED / "corpus"
