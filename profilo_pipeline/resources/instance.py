"""Dagster's own state under the home folder, shared by `profilo run` and the UI."""

from pathlib import Path

from profilo_pipeline.settings import Settings
from profilo_pipeline.storage import write_file

_CONFIGURATION = b"""\
telemetry:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 1
"""


def dagster_home(settings: Settings) -> Path:
    """An existing dagster.yaml is the user's, and stays."""
    folder = settings.open_home() / "dagster"
    if not (folder / "dagster.yaml").exists():
        write_file(folder / "dagster.yaml", _CONFIGURATION)
    return folder
