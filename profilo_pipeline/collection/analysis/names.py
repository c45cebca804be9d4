"""What a file's name says: the run that it belongs to, and that run's parameters."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

from profilo_pipeline.collection.analysis.config import Parameters
from profilo_pipeline.profiles.readers._benchmark_names import MONITOR
from profilo_pipeline.profiles.readers._vllm_results import typed_parameter

_WORDS = (
    r"(?:bs|batch)(?P<batch_size>\d+)",
    r"(?:in|ip|isl)(?P<input_len>\d+)",
    r"(?:out|op|osl)(?P<output_len>\d+)",
    r"req(?P<num_prompts>\d+)",
    r"conc(?P<max_concurrency>\d+)",
    r"tp(?P<tensor_parallel_size>\d+)",
    r"mem(?P<gpu_memory_utilization>[01]\.\d+)",
    r"(?P<dtype>b?float(?:16|32))",
    r"(?P<started>20\d{6}[_-]\d{6})",
)
USUAL_PATTERNS = (
    r"^(?P<model>.+?)_(?:latency|throughput|serv\w+)_",
    *(rf"(?:^|[_-]){word}(?:[_-]|\.[a-z]|$)" for word in _WORDS),
)

_PARTS_OF_A_RUN = ("containerized", "logs", "monitoring")


class Place(NamedTuple):
    """A result, its log and its monitoring files have the same."""

    folder: str
    stem: str


def place_of(file: str) -> Place:
    path = PurePath(file)
    folder = path.parent.parent if path.parent.name in _PARTS_OF_A_RUN else path.parent
    monitor = f"^{MONITOR}(?=.*\\.csv)|"
    return Place(str(folder), re.sub(rf"{monitor}(\.(jsonl?|log|txt|out|csv))?(\.gz)?$", "", path.name))


def named_by(patterns: Iterable[str], file: str) -> Parameters:
    """The first pattern to give a parameter wins. One with a slash in it sees the whole path."""
    found: Parameters = {}
    for pattern in patterns:
        if match := re.search(pattern, file if "/" in pattern else PurePath(file).name.removesuffix(".gz")):
            found = {name: typed_parameter(name, text) for name, text in match.groupdict().items() if text} | found
    return found


def moment(text: object) -> datetime | None:
    """As the machine's clock showed it."""
    try:
        return datetime.fromisoformat(re.sub(r"^(\d{8})[_-]?(?=\d{6})", r"\1T", str(text))).replace(tzinfo=None)
    except ValueError:
        return None
