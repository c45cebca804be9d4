"""File names in an MI300X benchmark folder: all that ties a result to its log and its monitoring."""

import re
from datetime import datetime
from pathlib import PurePath
from typing import Any

from profilo_pipeline.profiles.source import Source

MONITOR = r"(?:cpu|memory|gpu_power|gpu_temp|gpu_usage)_"
_RUN = (
    r"(?P<model>.+)_[a-z]+_bs(?P<batch_size>\d+)_in(?P<input_len>\d+)_out(?P<output_len>\d+)_(?P<dtype>\w+)"
    r"_mem(?P<gpu_memory_utilization>\d(?:\.\d+)?)_(?P<started>\d{8}_\d{6})"
)


def _parsed(source: Source) -> re.Match[str] | None:
    return re.match(rf"(?:{MONITOR})?(?P<run>{_RUN})", PurePath(source.name).name)


def run_name(source: Source) -> str | None:
    return found["run"] if (found := _parsed(source)) else None


def named_parameters(source: Source) -> dict[str, Any]:
    found = _parsed(source)
    return {key: value for key, value in found.groupdict().items() if key not in ("run", "started")} if found else {}


def named_start(source: Source) -> datetime | None:
    """When monitoring began, in the machine's own time zone."""
    found = _parsed(source)
    try:
        return datetime.fromisoformat(found["started"].replace("_", "T")) if found else None
    except ValueError:
        return None
