"""Where the run's time goes: compute, communication and copies that nothing hides, and idle time by its cause."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from profilo_pipeline.diagnosis.evidence.intervals import Intervals
from profilo_pipeline.diagnosis.evidence.kernel_kinds import COLLECTIVE, matches
from profilo_pipeline.diagnosis.evidence.model import Measurement
from profilo_pipeline.diagnosis.units import duration
from profilo_pipeline.profiles.profile import Profile

# A launch costs the host tens of microseconds, more under a profiler. A longer gap has another cause.
LONGEST_LAUNCH_GAP_NS = 500_000
# With fewer kernels than this, gaps say more about the profiler's start than about the program.
FEWEST_KERNELS = 10

_LOADER = r"enumerate\(DataLoader\)|DataLoaderIter\.__next__"
_BLOCKING = r"Synchronize|^(hip|cuda)(Memcpy(WithStream|DtoH|HtoD)?|Malloc|Free)$"
_WHAT = {
    "gpu_busy": "with a kernel or copy running",
    "loader_wait": "idle while the DataLoader fetched a batch",
    "launch_gaps": "idle in short gaps between kernels",
    "transfers": "in host-device copies with no kernel running",
    "collectives": "in collectives with no compute running",
    "other_idle": "idle in long gaps or after a blocking call",
}


@dataclass(frozen=True)
class TimeUse:
    measurements: list[Measurement]
    compute_ns: int  # the sum over kernels other than collectives
    compute_share: float  # of the run's time

    def share_of(self, kernel_ns: float) -> float:
        """The share of the run's time that so much kernel time stands for."""
        return min(1.0, kernel_ns / self.compute_ns) * self.compute_share if self.compute_ns else 0.0


def time_use(profile: Profile) -> TimeUse:
    kernels = profile["kernels"].drop_nulls("duration_ns")
    kernels = kernels.with_columns(collective=matches(kernels["name"], COLLECTIVE))
    compute = kernels.filter(~pl.col("collective"))
    compute_ns, launches = int(compute["duration_ns"].sum()), int(compute["calls"].sum())
    traced = kernels.filter(pl.col("timing") == "trace").drop_nulls("start_ns")
    measurements, compute_share = (
        _from_timeline(profile, traced) if len(traced) >= FEWEST_KERNELS else _from_totals(kernels, compute_ns)
    )
    if launches >= FEWEST_KERNELS:
        counted_ns = int(compute.drop_nulls("calls")["duration_ns"].sum())
        source = f"{duration(counted_ns)} in {launches:,} launches"
        measurements.append(Measurement("mean_kernel_time", counted_ns / launches / 1000, source))
    return TimeUse(measurements, compute_ns, compute_share)


def _from_totals(kernels: pl.DataFrame, compute_ns: int) -> tuple[list[Measurement], float]:
    total = int(kernels["duration_ns"].sum())
    if total == compute_ns:
        return [], 1.0
    source = f"{duration(total - compute_ns)} of {duration(total)} kernel time; totals cannot show overlap"
    return [Measurement("collectives", 100 * (1 - compute_ns / total), source)], compute_ns / total


def _from_timeline(profile: Profile, kernels: pl.DataFrame) -> tuple[list[Measurement], float]:
    spent: Counter[str] = Counter()
    for (process, device), rows in kernels.partition_by("process", "device", as_dict=True).items():
        spent.update(_one_device(profile, rows, process, device))
    wall = max(spent["wall"], 1)
    measurements = [
        Measurement(metric, 100 * spent[metric] / wall, f"{duration(spent[metric])} of {duration(wall)} {what}")
        for metric, what in _WHAT.items()
        if spent[metric] or metric == "gpu_busy"
    ]
    return measurements, spent["compute"] / wall


def _one_device(profile: Profile, kernels: pl.DataFrame, process: str, device: int | None) -> dict[str, int]:
    def rows_of(table: str) -> pl.DataFrame:
        return profile[table].filter(pl.col("process") == process)

    def named(table: str, pattern: str) -> Intervals:
        rows = profile[table].select("process", "name", "start_ns", "duration_ns")
        return Intervals.of(rows.filter(matches(rows["name"], pattern), pl.col("process") == process))

    copies = rows_of("copies").filter(pl.col("device").eq_missing(device) | pl.col("device").is_null())
    over_the_bus = pl.col("kind").is_in(["host_to_device", "device_to_host"]).fill_null(False)
    compute = Intervals.of(kernels.filter(~pl.col("collective"))) | Intervals.of(copies.filter(~over_the_bus))
    with_collectives = compute | Intervals.of(kernels.filter("collective"))
    busy = with_collectives | Intervals.of(copies.filter(over_the_bus))

    # The wait for the first batch comes before any kernel, but belongs to the first step.
    gaps = busy.gaps(since=min([busy.starts[0], *rows_of("steps")["start_ns"].drop_nulls()]))
    loading = gaps.within(named("operators", _LOADER))
    # When the host itself waited for the GPU to drain, the gap that follows is that wait's doing.
    after_blocking = named("host_calls", _BLOCKING).holds(gaps.starts)
    launching = (gaps.lengths <= LONGEST_LAUNCH_GAP_NS) & ~after_blocking & (np.arange(len(loading)) > 0)
    rest = gaps.lengths - loading
    return {
        "wall": busy.length + gaps.length,
        "gpu_busy": busy.length,
        "compute": compute.length,
        "collectives": with_collectives.length - compute.length,
        "transfers": busy.length - with_collectives.length,
        "loader_wait": int(loading.sum()),
        "launch_gaps": int(rest[launching].sum()),
        "other_idle": int(rest[~launching].sum()),
    }
