"""All the evidence in a Profile."""

import math

from profilo_pipeline.diagnosis.evidence.context import context_of
from profilo_pipeline.diagnosis.evidence.device import identify
from profilo_pipeline.diagnosis.evidence.kernels import Kernels
from profilo_pipeline.diagnosis.evidence.logs import from_benchmarks, from_logs
from profilo_pipeline.diagnosis.evidence.model import Evidence, Measurement, Subject
from profilo_pipeline.diagnosis.evidence.operators import Operators
from profilo_pipeline.diagnosis.evidence.ranks import bus_bandwidth
from profilo_pipeline.diagnosis.evidence.stated import StatedFigures
from profilo_pipeline.diagnosis.evidence.steps import from_steps
from profilo_pipeline.diagnosis.evidence.telemetry import from_telemetry
from profilo_pipeline.diagnosis.evidence.time_use import time_use
from profilo_pipeline.diagnosis.report import RooflinePoint
from profilo_pipeline.profiles.profile import Profile

# Counters from different passes disagree a little.
HIGHEST_PERCENTAGE = 105
# No GPU dispatches a kernel faster.
SHORTEST_KERNEL_US = 0.5
MOST_ROOFLINE_POINTS = 6


def gather(profile: Profile, gpu_name: str | None = None) -> Evidence:
    device = identify(profile, gpu_name)
    run = Subject()
    evidence = Evidence(device.gpu, [run])
    if profile.formats != ("pasted-metrics",):
        time = time_use(profile)
        operators = Operators(profile, device, time)
        kernels = Kernels(profile, device, time, operators.timed)
        run.add(time.measurements).add(operators.measurements()).add(from_steps(profile))
        run.add(bus_bandwidth(profile, device.gpu)).add(from_logs(profile, device.gpu)).add(
            from_telemetry(profile, device.gpu)
        )
        run.add(from_benchmarks(profile))
        evidence.subjects += kernels.subjects
        evidence.breakdown, evidence.wall_ns = time.breakdown, time.wall_ns
        # The GPU also ran what was left of the steps before the recorded ones.
        evidence.steps = time.steps and time.steps / operators.launched_share
        evidence.roofline = kernels.roofline + [
            RooflinePoint(
                each.work.title,
                each.work.dtype,
                each.work.flops / each.work.bytes,
                each.tflops,
                time.share_of(each.time_ns),
            )
            for each in operators.timed[:MOST_ROOFLINE_POINTS]
        ]
        rated = operators.timed or any(each.measurements for each in kernels.subjects) or "steps" in profile.tables
        if rated and not device.gpu:
            named = next(iter(profile["devices"]["name"].drop_nulls()), None)
            which = f"{named} is not in Profilo's catalogue as recorded" if named else "the input does not name the GPU"
            evidence.warnings.append(f"{which}, so nothing was held against its ceilings; --gpu names it")
    if "texts" in profile.tables:
        stated = StatedFigures(profile, device)
        evidence.warnings += stated.warnings
        for subject in stated.subjects:
            if subject.kernel:
                evidence.subjects.append(subject)
            else:
                run.add(subject.measurements.values())
        lines = profile["texts"].select("source", "line", "text").rows()
        evidence.words = " ".join(text for source, line, text in lines if (source, line) not in stated.used_lines)
    context = context_of(profile, device)
    for subject in evidence.subjects:
        subject.context = context
        for measurement in filter(_is_impossible, list(subject.measurements.values())):
            del subject.measurements[measurement.metric]
            evidence.warnings.append(
                f"{measurement.source} gives an impossible {measurement.kind.label} figure and was not used"
            )
    if run.value("pauses", 0) > 25:
        evidence.warnings.append(f"taken for set-up: {run['pauses'].source}")
    return evidence


def _is_impossible(measurement: Measurement) -> bool:
    lowest = SHORTEST_KERNEL_US if measurement.metric == "mean_kernel_time" else 0
    highest = HIGHEST_PERCENTAGE if measurement.kind.unit == "%" else 1e15
    return not (lowest <= measurement.value <= highest and math.isfinite(measurement.headroom or 0))
