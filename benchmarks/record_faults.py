"""Record the bundled pairs as test fixtures, on a GPU machine that need have only torch.

    PYTHONPATH=. python benchmarks/record_faults.py OUT

Writes `<fault>.json.gz`, `<fault>.fixed.json.gz` and `measured.json`, the speed-up of each fix timed without the
profiler. Where Profilo is installed, `profilo collect --tags pair` runs the same pairs into the lake.
"""

import json
import statistics
import sys
from pathlib import Path

import torch

from profilo_pipeline.collection.profiling import Recorder
from profilo_pipeline.collection.workloads.device import seconds
from profilo_pipeline.collection.workloads.faults import DEVICE, FAULTS, Step
from profilo_pipeline.collection.workloads.planted import RECORDED, SKIPPED, steps_per_second


def record(step: Step, trace: Path) -> float:
    speed = statistics.median(steps_per_second(step))
    recorder = Recorder(step, lambda profiler: profiler.export_chrome_trace(str(trace)), SKIPPED, RECORDED)
    seconds(recorder, SKIPPED + RECORDED)
    return speed


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    speedups = {}
    for name, build in FAULTS.items():
        before = record(build(False), out / f"{name}.json.gz")
        speedups[name] = round(record(build(True), out / f"{name}.fixed.json.gz") / before, 2)
        print(name, speedups[name], flush=True)
    gpu = torch.cuda.get_device_name() if DEVICE.type == "cuda" else DEVICE.type
    measured = {"gpu": gpu, "torch": torch.__version__, "speedups": speedups}
    (out / "measured.json").write_text(json.dumps(measured, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
