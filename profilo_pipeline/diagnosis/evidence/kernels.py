"""What registers and hardware counters say about the kernels that take the most time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from profilo_pipeline.diagnosis.evidence.kernel_kinds import COLLECTIVE, RUNTIME, TUNED_LIBRARY, kernel_totals, matches
from profilo_pipeline.diagnosis.evidence.model import Measurement, Subject
from profilo_pipeline.diagnosis.evidence.timeline import TimeUse
from profilo_pipeline.hardware import occupancy
from profilo_pipeline.hardware.gpus import Gpu
from profilo_pipeline.profiles.profile import Profile

MOST_KERNELS = 3
SMALLEST_SHARE = 0.1
# A shorter kernel spends its life ramping up, and its rates say nothing about its code.
SHORTEST_RATED_NS = 20_000

# The profiler's own derived metrics, already percentages.
_DERIVED = {
    "L2CacheHit": "l2_hit",
    "MemUnitBusy": "memory_busy",
    "VALUBusy": "compute_busy",
    "VALUUtilization": "active_lanes",
    "MfmaUtil": "matrix_busy",
    "OccupancyPercent": "occupancy",
}


@dataclass(frozen=True)
class _Counters:
    """Of one kernel. Each pass has its own timing, so a rate uses the time of the pass that counted it."""

    means: Mapping[str, float]
    per_ns: Mapping[str, float]

    def get(self, *spellings: str) -> float | None:
        return next((self.means[name.upper()] for name in spellings if name.upper() in self.means), None)


def kernel_subjects(profile: Profile, gpu: Gpu | None, arch: str | None, time: TimeUse) -> list[Subject]:
    totals = kernel_totals(profile).drop_nulls("duration_ns")
    totals = totals.with_columns(tuned=matches(totals["name"], TUNED_LIBRARY))
    subjects = []
    for kernel in totals.filter(~matches(totals["name"], f"{RUNTIME}|{COLLECTIVE}")).head(MOST_KERNELS).to_dicts():
        subject = Subject(kernel["name"], time.share_of(kernel["duration_ns"]))
        if subject.weight < SMALLEST_SHARE:
            break
        measurements = [] if kernel["tuned"] else list(_resources(kernel, arch))
        if "counters" in profile.tables and kernel["duration_ns"] >= SHORTEST_RATED_NS * (kernel["calls"] or 1):
            measurements += _from_counters(_counters_of(profile, kernel["name"]), gpu, arch)
        for measurement in measurements:
            subject.add(measurement)
        subjects.append(subject)
    return subjects


def _resources(kernel: Mapping[str, Any], arch: str | None) -> Iterator[Measurement]:
    if kernel["vgprs"] and arch in occupancy.ARCHITECTURES:
        vgprs, agprs = kernel["vgprs"], kernel["agprs"] or 0
        yield registers(vgprs, agprs, f"{vgprs} VGPRs and {agprs} AGPRs a lane")
    if kernel["scratch_bytes"]:
        yield Measurement("scratch", kernel["scratch_bytes"], "scratch memory of each work-item")


def registers(vgprs: int, agprs: int, source: str) -> Measurement:
    waves = occupancy.waves_allowed(vgprs, agprs)
    return Measurement(
        "vgprs",
        vgprs + agprs,
        f"{source}: room for {waves} of {occupancy.MOST_WAVES_PER_SIMD} waves a SIMD",
        advice=f"{occupancy.register_budget(waves + 1)} registers or fewer allow {waves + 1} waves a SIMD",
    )


def _counters_of(profile: Profile, kernel: str) -> _Counters:
    value, spent = pl.col("value"), pl.col("duration_ns")
    rows = profile["counters"].filter(pl.col("kernel") == kernel, value.is_finite())
    rows = rows.group_by("counter").agg(value.mean(), per_ns=value.filter(spent > 0).sum() / spent.sum())
    return _Counters(
        {name.upper(): mean for name, mean, _ in rows.rows()},
        {name.upper(): rate for name, _, rate in rows.filter(pl.col("per_ns").is_finite()).rows()},
    )


def _from_counters(counters: _Counters, gpu: Gpu | None, arch: str | None) -> Iterator[Measurement]:
    for name, metric in _DERIVED.items():
        # Unsupported counters read zero on newer GPUs.
        if value := counters.get(name):
            yield Measurement(metric, value, name)
    hits, misses = counters.get("TCC_HIT_sum"), counters.get("TCC_MISS_sum")
    if hits is not None and misses:
        yield Measurement("l2_hit", 100 * hits / (hits + misses), "TCC_HIT / (TCC_HIT + TCC_MISS)")
    lanes, instructions = counters.get("SQ_THREAD_CYCLES_VALU"), counters.get("SQ_ACTIVE_INST_VALU")
    if lanes and instructions and arch in occupancy.ARCHITECTURES:
        source = f"SQ_THREAD_CYCLES_VALU / SQ_ACTIVE_INST_VALU = {lanes / instructions:.1f} of {occupancy.WAVE_SIZE}"
        yield Measurement("active_lanes", 100 * lanes / instructions / occupancy.WAVE_SIZE, source)
    atomics, requests = counters.get("TCC_ATOMIC_sum"), counters.get("TCC_REQ_sum")
    if atomics and requests:
        yield Measurement("atomics", 100 * atomics / requests, "TCC_ATOMIC / TCC_REQ, the share of L2 requests")
    # On gfx950, some releases compute FETCH_SIZE with an older request size and report half of it.
    if gpu and gpu.arch != "gfx950" and counters.per_ns.get("FETCH_SIZE") and "WRITE_SIZE" in counters.per_ns:
        gbs = 1024 * (counters.per_ns["FETCH_SIZE"] + counters.per_ns["WRITE_SIZE"])
        yield bandwidth(gbs, gpu, "(FETCH_SIZE + WRITE_SIZE) / time")


def bandwidth(gbs: float, gpu: Gpu, source: str) -> Measurement:
    return Measurement(
        "bandwidth",
        100 * gbs / gpu.peak_gbs,
        f"{source} = {gbs:,.0f} of a peak {gpu.peak_gbs:,.0f} GB/s",
        ceiling=100 * gpu.bandwidth_ceiling_gbs / gpu.peak_gbs,
    )
