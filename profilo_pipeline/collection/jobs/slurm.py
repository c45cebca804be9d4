"""SLURM's commands. A job is a folder with a job.sh, and is known by that folder, which outlasts its submitter."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from profilo_pipeline.errors import ProfiloError

# Polling a shared controller slows down to this.
LONGEST_POLL_S = 10
QUEUE_TRIES = 6


@dataclass(frozen=True)
class Queued:
    id: str
    state: str
    reason: str

    def __str__(self) -> str:
        return f"SLURM job {self.id} is {self.state.lower()}" + f" ({self.reason})" * (self.reason != "None")


def submit(folder: Path, *options: str) -> None:
    if (answer := _slurm("sbatch", *options, "job.sh", folder=folder)).returncode:
        raise ProfiloError(f"{folder / 'job.sh'}: was not accepted ({_complaint(answer)})")


def queue() -> dict[Path, Queued]:
    for tried in range(QUEUE_TRIES):
        answer = _slurm("squeue", "--me", "--noheader", "--format=%i|%T|%r|%Z")
        if not answer.returncode:
            rows = (line.split("|", 3) for line in answer.stdout.splitlines() if line.count("|") >= 3)
            return {Path(folder): Queued(id, state, reason) for id, state, reason, folder in rows}
        time.sleep(tried)
    raise ProfiloError(f"squeue fails ({_complaint(answer)}); the same command continues the work")


def cancel(job: Queued) -> None:
    if (answer := _slurm("scancel", job.id)).returncode:
        raise ProfiloError(f"SLURM job {job.id} could not be cancelled ({_complaint(answer)})")


def why_ended(folder: Path) -> str:
    """For a job that left no word of its own."""
    logs = filter(Path.exists, (folder / "slurm.out", folder / "logs" / "job.log"))
    if any(b"DUE TO TIME LIMIT" in log.read_bytes() for log in logs):
        return "timed out at SLURM's limit"
    return "SLURM ended it: cancelled, out of memory, or on a node that failed"


def _slurm(*command: str, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    except FileNotFoundError as error:
        raise ProfiloError(f"{command[0]} is not on the PATH; SLURM jobs are sent from a login node") from error


def _complaint(answer: subprocess.CompletedProcess[str]) -> str:
    lines = answer.stderr.strip().splitlines()
    # A mistyped option is followed by a pointer to the help.
    return next((line for line in reversed(lines) if "--help" not in line), "")
