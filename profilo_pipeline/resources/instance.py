"""Dagster's own state, shared by `profilo run` and the UI."""

import os
from pathlib import Path

import dagster as dg

from profilo_pipeline.settings import Settings
from profilo_pipeline.storage import write_file
from profilo_pipeline.tracking.location import DAGSTER_SETTING, postgres_url

_OURS = "# Profilo rewrites this file. Delete this line to keep changes of your own.\n"
# Runs are not limited to one: those that train take turns by a lock, and the inbox need not wait for them.
# A launch is tried again, because it can time out on a machine that is busy training.
_CONFIGURATION = """\
telemetry:
  enabled: false
nux:
  enabled: false
run_queue:
  max_user_code_failure_retries: 3
retention:
  sensor:
    purge_after_days:
      skipped: 1
"""
# By name, because Dagster passes this configuration to its children on their command lines.
_POSTGRES = f"""\
storage:
  postgres:
    postgres_url:
      env: {DAGSTER_SETTING}
"""


def dagster_home(settings: Settings) -> Path:
    """Also exports the URL that its dagster.yaml names, for this process and its children."""
    file = settings.open_home() / "dagster" / "dagster.yaml"
    if url := postgres_url(settings, DAGSTER_SETTING):
        os.environ[DAGSTER_SETTING] = url
    wanted = (_OURS + _CONFIGURATION + (_POSTGRES if url else "")).encode()
    present = file.read_bytes() if file.exists() else _OURS.encode()
    if present != wanted and present.startswith(_OURS.encode()):
        write_file(file, wanted)
    return file.parent


def open_instance(settings: Settings) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(settings)))
