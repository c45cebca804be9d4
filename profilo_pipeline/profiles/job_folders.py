"""Result folders in OmniHub's layout, which `profilo collect` writes too. Each is one run, however deep its files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from profilo_pipeline.errors import InputError
from profilo_pipeline.profiles.readers import all_readers, pasted_metrics
from profilo_pipeline.profiles.source import Source

# Not the job's script, the checkout that it ran in, or the summaries made from these.
_RECORDED = r"(job|app|job-status)\.yaml|perf\.csv|[^/]+\.json|logs/srun-.*|sysinfo/rocminfo.*|tools/.*"
# A monitor's database, and the table that vLLM puts beside its trace.
_BESIDES = r"tools/([^/]+/data/.*|pytorch-trace/.*\.txt)"
_BEFORE_IT_RUNS = {"job.sh", "job.yaml", "app.yaml"}
# PyTorch's tables add up the events of its trace, and differ from each other only in order. The best first.
_SAME_EVENTS = ("tools/pytorch-trace/", "tools/pytorch-stats/gpu_", "tools/pytorch-stats/")


def split_jobs(sources: Sequence[Source]) -> tuple[list[list[Source]], list[Source]]:
    """The profile files of each result folder among `sources`, and the sources that lie in none."""
    paths = {PurePath(source.name) for source in sources}
    described = (
        PurePath(source.name) for source in sources if source.name.endswith("job.yaml") and _has_reader(source)
    )
    folders = {path.parent for path in described if path.name == "job.yaml" and path.with_name("job.sh") in paths}
    jobs: dict[PurePath, dict[str, Source]] = defaultdict(dict)
    others = []
    for source in sources:
        path = PurePath(source.name)
        if folder := next((parent for parent in reversed(path.parents) if parent in folders), None):
            jobs[folder][path.relative_to(folder).as_posix()] = source
        else:
            others.append(source)
    begun = (files for files in jobs.values() if files.keys() - _BEFORE_IT_RUNS)
    return [_profile_files(files) for files in begun], others


def _profile_files(files: dict[str, Source]) -> list[Source]:
    wanted = (name for name in files if re.fullmatch(_RECORDED, name) and not re.fullmatch(_BESIDES, name))
    known = {name: files[name] for name in wanted if _has_reader(files[name])}
    best = next((start for start in _SAME_EVENTS if any(name.startswith(start) for name in known)), "")
    return [source for name, source in known.items() if name.startswith(best) or not name.startswith(_SAME_EVENTS)]


def _has_reader(source: Source) -> bool:
    """A program's own `label: value` lines are not a user's account of its profile."""
    try:
        return any(reader is not pasted_metrics and reader.recognises(source) for reader in all_readers())
    except InputError:
        return True  # reading it then reports the cause
