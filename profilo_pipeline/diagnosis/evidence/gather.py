"""All the evidence in a Profile."""

import polars as pl

from profilo_pipeline.diagnosis.evidence.kernels import kernel_subjects
from profilo_pipeline.diagnosis.evidence.model import Evidence, Measurement, Subject
from profilo_pipeline.diagnosis.evidence.operators import from_operators
from profilo_pipeline.diagnosis.evidence.stated import StatedFigures
from profilo_pipeline.diagnosis.evidence.timeline import time_use
from profilo_pipeline.hardware import gpus
from profilo_pipeline.hardware.gpus import Gpu
from profilo_pipeline.profiles.profile import Profile

# Counters from different passes disagree a little.
HIGHEST_PERCENTAGE = 105
# No GPU dispatches a kernel faster.
SHORTEST_KERNEL_US = 0.5


def gather(profile: Profile, gpu_name: str | None = None) -> Evidence:
    devices = _devices_in_use(profile)
    gpu = gpus.by_name(gpu_name) if gpu_name else _recognise(profile, devices)
    arch = gpu.arch if gpu else next(iter(devices["arch"].drop_nulls()), None)
    subjects = []
    if "kernels" in profile.tables:
        time = time_use(profile)
        run = Subject()
        for measurement in (*time.measurements, *from_operators(profile, gpu, time)):
            run.add(measurement)
        subjects += [run, *kernel_subjects(profile, gpu, arch, time)]
    stated = StatedFigures(profile, gpu)
    subjects += stated.subjects
    warnings = _drop_impossible(subjects)
    if not gpu and "kernels" in profile.tables:
        named = next(iter(devices["name"].drop_nulls()), None)
        which = f"{named} is not in Profilo's catalogue as recorded" if named else "the input does not name the GPU"
        warnings.append(f"{which}, so nothing was held against a ceiling; --gpu names it")
    lines = profile["texts"].select("source", "line", "text").rows()
    words = " ".join(text for source, line, text in lines if (source, line) not in stated.used_lines)
    return Evidence(gpu, subjects, words, warnings)


def _devices_in_use(profile: Profile) -> pl.DataFrame:
    devices = profile["devices"]
    used = devices.filter(pl.col("device").is_in(profile["kernels"]["device"].unique().implode()))
    return used if len(used) else devices


def _recognise(profile: Profile, devices: pl.DataFrame) -> Gpu | None:
    facts = devices.select("name", "arch", "compute_units", "memory_bytes").unique().rows()
    found = [gpus.recognise(*device) for device in facts] or gpus.named_in(" ".join(profile["texts"]["text"]))
    return found[0] if found and all(gpu is found[0] for gpu in found) else None


def _drop_impossible(subjects: list[Subject]) -> list[str]:
    warnings = []
    for subject in subjects:
        for measurement in filter(_is_impossible, list(subject.measurements.values())):
            del subject.measurements[measurement.metric]
            warnings.append(
                f"{measurement.source} gives an impossible {measurement.kind.label} figure and was not used"
            )
    return warnings


def _is_impossible(measurement: Measurement) -> bool:
    if measurement.metric == "mean_kernel_time":
        return measurement.value < SHORTEST_KERNEL_US
    return not 0 <= measurement.value <= (HIGHEST_PERCENTAGE if measurement.kind.unit == "%" else 1e15)
