"""The gain to expect from removing a bottleneck: arithmetic on the evidence, whichever engine named it.

Each estimate is a (low, likely, high) triple. The high end is the bound that the share of time and the
ceiling set. The other two are judgement about how much of that a usual fix recovers, held against the
fixes that benchmarks/record_faults.py measures.
"""

from collections.abc import Callable
from typing import Literal

from profilo_pipeline.diagnosis.evidence.model import Subject
from profilo_pipeline.diagnosis.report import Speedup
from profilo_pipeline.hardware import occupancy
from profilo_pipeline.hardware.gpus import TYPICAL_BANDWIDTH_SHARE

Triple = tuple[float, float, float]
Estimator = Callable[[Subject], Speedup | None]

# Some of any run stays, and a bound near 100% would turn rounding into a huge figure.
LARGEST_SHARE = 0.95
# Beyond this, another limit takes over before the measured one is gone. An empty GPU has no other.
LARGEST_GAIN, LARGEST_GRID_GAIN = 8.0, 400.0
# What an unknown GPU's memory is taken to reach, in percent of its peak.
USUAL_BANDWIDTH_CEILING = 100 * TYPICAL_BANDWIDTH_SHARE
# How far a fix goes towards its bound, on a log scale.
PART_OF_THE_WAY: Triple = (0.5, 0.75, 1.0)


def estimate(bottleneck: str, subject: Subject) -> Speedup | None:
    """By the first of the bottleneck's estimators that the evidence is enough for."""
    return next(filter(None, (estimator(subject) for estimator in _ESTIMATORS.get(bottleneck, ()))), None)


def time_won(speedup: Speedup, subject: Subject) -> float:
    """As a share of the run."""
    return subject.weight * (1 - 1 / speedup.likely)


def _speedup(gains: Triple, scope: Literal["run", "kernel"], basis: str) -> Speedup | None:
    low, likely, high = (round(max(1.0, gain), 2) for gain in gains)
    return Speedup(low, likely, high, scope, basis) if high > 1 else None


def _amdahl(percent: float, recovered: Triple, how: str) -> Speedup | None:
    share = min(percent / 100, LARGEST_SHARE)
    low, likely, high = (1 / (1 - share * part) for part in recovered)
    basis = (
        f"{percent / 100:.0%} of the time{' (counted as 95%)' * (percent > 95.5)}, of which {how} "
        f"recovers {recovered[0]:.0%} to {recovered[2]:.0%}"
    )
    return _speedup((low, likely, high), "run", basis)


def _removing(metric: str, recovered: Triple, how: str, *, only_idle: bool = False) -> Estimator:
    """For a share of the run, of which a fix recovers a part."""

    def estimator(subject: Subject) -> Speedup | None:
        if not subject.high(metric):
            return None
        percent = min(subject[metric].value, 100 - subject.value("gpu_busy", 0) * only_idle)
        hidden = subject.value("communication_overlap", 0) / 100 if metric == "collectives" else 0
        return _amdahl(percent * (1 - hidden), recovered, how)

    return estimator


def _faster(metric: str, how: str, factors: Triple | None = None) -> Estimator:
    """For a share of the run that gets faster: by `factors`, or part of the way to its measured ceiling."""

    def estimator(subject: Subject) -> Speedup | None:
        if not subject.high(metric) or not (factors or subject[metric].headroom):
            return None
        bound = min(subject[metric].headroom or 1, 2 * LARGEST_GAIN)
        low, likely, high = (1 - 1 / each for each in factors or (bound**part for part in PART_OF_THE_WAY))
        return _amdahl(subject[metric].value, (low, likely, high), how)

    return estimator


def _toward(
    bound: float, subject: Subject, basis: str, reached: Triple = PART_OF_THE_WAY, most: float = LARGEST_GAIN
) -> Speedup | None:
    """For a kernel that may get up to `bound` times as fast."""
    low, likely, high = (min(max(bound, 1.0), most) ** part for part in reached)
    if subject.share is not None and subject.share < 0.995:
        overall = 1 / (1 - subject.share * (1 - 1 / likely))
        basis += f"; at {subject.share:.0%} of the time, that is about {overall:.2f}× overall"
    return _speedup((low, likely, high), "kernel", basis)


def _headroom(metric: str, basis: str, reached: Triple = PART_OF_THE_WAY, most: float = LARGEST_GAIN) -> Estimator:
    """For a measurement that is amiss, and knows its own bound."""

    def estimator(subject: Subject) -> Speedup | None:
        bound = subject[metric].headroom if subject.high(metric) or subject.low(metric) else None
        return _toward(bound, subject, basis, reached, most) if bound else None

    return estimator


def _filling(metric: str, basis: str) -> Estimator:
    """For a percentage of useful work, which at best becomes 100."""
    return lambda subject: _toward(100 / max(subject[metric].value, 1), subject, basis) if subject.low(metric) else None


def _emptying(metric: str, basis: str) -> Estimator:
    """For a percentage of a kernel's time that is waste, which at best becomes nothing."""
    return lambda subject: (
        _toward(1 / (1 - min(subject[metric].value / 100, LARGEST_SHARE)), subject, basis, (0.3, 0.7, 1.0))
        if subject.high(metric)
        else None
    )


def _bandwidth_headroom(subject: Subject) -> float | None:
    if not subject.value("bandwidth", 0):
        return None
    return (subject["bandwidth"].ceiling or USUAL_BANDWIDTH_CEILING) / subject["bandwidth"].value


def _to_full_bandwidth(subject: Subject) -> Speedup | None:
    headroom = _bandwidth_headroom(subject)
    return _toward(headroom, subject, "at best the same bytes move at the achievable bandwidth") if headroom else None


def _to_compute_bound(subject: Subject) -> Speedup | None:
    busy = max(subject.value("compute_busy", 0), subject.value("matrix_busy", 0))
    basis = f"at best the arithmetic units, now {busy:.0f}% busy, set the pace"
    return _toward(100 / busy, subject, basis) if busy and subject.high("memory_busy") else None


def _more_waves(subject: Subject) -> Speedup | None:
    waves = occupancy.waves_allowed(int(subject.value("vgprs", 0)))
    if waves > 4 or subject.high("spills") or subject.high("scratch"):
        # Spills cost by how often they are executed, which nothing here tells.
        return None
    target = max(waves + 1, min(4, 2 * waves))
    if subject.high("register_stalls"):
        target = min(occupancy.MOST_WAVES_PER_SIMD, 2 * waves)
    bound = min(target / waves, _bandwidth_headroom(subject) or LARGEST_GAIN)
    return _toward(bound, subject, f"at best speed follows occupancy, from {waves} to {target} waves a SIMD")


def _to_four_waves(subject: Subject) -> Speedup | None:
    """Where the allocation is unstated. No allocation leaves less than one wave, an eighth of full occupancy."""
    if not subject.low("occupancy"):
        return None
    bound = 50 / max(subject["occupancy"].value, 100 / occupancy.MOST_WAVES_PER_SIMD)
    return _toward(bound, subject, "at best speed follows occupancy, up to 4 waves a SIMD", (0.15, 0.6, 1.0))


def _stated_misalignment(subject: Subject) -> Speedup | None:
    """A typed shape has no timing of its own, but a rate beside it bounds the gain."""
    efficiency = subject.value("gemm_efficiency", 0) or subject.value("matrix_busy", 0)
    return _toward(100 / efficiency, subject, "at best the GEMM runs at full speed", most=4) if efficiency else None


def _batching(subject: Subject) -> Speedup | None:
    # Reading the weights sets the time, so four to sixteen times the rows take little longer.
    return _faster("skinny_gemm", "a batch 4 to 16 times as large, for each sample,", (2.5, 6, 16))(subject)


def _checkpointing(subject: Subject) -> Speedup | None:
    # Backward costs two forward passes, so a repeated one is a quarter of the step.
    return _amdahl(25, (0.25, 0.6, 1.0), "checkpointing fewer layers") if "checkpointing" in subject.context else None


_ESTIMATORS: dict[str, tuple[Estimator, ...]] = {
    "memory_bandwidth": (
        _headroom("refetch", "at best as many bytes are read as written"),
        _to_compute_bound,
        _to_full_bandwidth,
    ),
    "uncoalesced_access": (
        _filling("load_efficiency", "at best only the bytes that are used move"),
        _to_full_bandwidth,
    ),
    "register_pressure": (_more_waves, _to_four_waves),
    "lds_pressure": (
        _emptying("lds_conflicts", "at best the cycles lost to bank conflicts go away"),
        _headroom("lds_size", "at best speed follows occupancy, up to 4 waves a SIMD"),
        _to_four_waves,
    ),
    "small_grid": (
        _headroom("grid_fill", "at best speed follows the SIMDs that have a wave", (0.7, 0.9, 1.0), LARGEST_GRID_GAIN),
        _faster("few_tiles", "filling the CUs"),
    ),
    "divergence": (_filling("active_lanes", "at best all lanes of a wave work"),),
    "atomic_contention": (_emptying("atomics", "at best the atomics' share goes away"),),
    # BF16 has 4 to 16 times the FP32 matrix rate; casts and memory leave 2 to 8 times.
    "fp32_no_matrix_cores": (_faster("fp32_share", "BF16", (2, 4.5, 8)),),
    "gemm_misalignment": (_faster("misaligned_gemm", "padding"), _stated_misalignment),
    "untuned_gemm": (
        _faster("slow_gemm", "a tuned kernel"),
        _faster("slow_convolution", "a tuned kernel"),
        _headroom("gemm_efficiency", "at best it runs as fast as the best measured GEMM"),
    ),
    "unfused_elementwise": (_faster("elementwise", "fusing two to eight kernels into one", (1.5, 3, 8)),),
    "slow_attention": (
        _faster("unfused_attention", "a fused kernel", (3, 7, 16)),
        _faster("slow_attention", "a faster kernel"),
    ),
    "checkpoint_recompute": (_removing("recompute", (0.25, 0.6, 1.0), "checkpointing fewer layers"), _checkpointing),
    "small_batch": (_batching,),
    "dataloader_stall": (_removing("loader_wait", (0.6, 0.9, 1.0), "loading ahead", only_idle=True),),
    "host_device_transfer": (_removing("transfers", (0.5, 0.85, 1.0), "overlapping or removing copies"),),
    "host_sync": (_removing("sync_wait", (0.3, 0.7, 1.0), "letting the host run ahead", only_idle=True),),
    "launch_overhead": (_removing("launch_gaps", (0.5, 0.9, 1.0), "launching less often", only_idle=True),),
    "warmup_compile": (_removing("warmup", (0.6, 0.9, 1.0), "a warm cache"),),
    "collective_overhead": (
        _removing("collectives", (0.2, 0.5, 0.9), "overlap or smaller messages"),
        _headroom("bus_efficiency", "at best the collective reaches AMD's pass mark"),
    ),
    "straggler": (_removing("rank_skew", (0.4, 0.8, 1.0), "evening the ranks out"),),
    "memory_pressure": (_removing("allocator", (0.5, 0.85, 1.0), "reusing memory", only_idle=True),),
    "throttling": (
        _headroom("clock_spread", "at best speed follows the clock, up to that of the other GPUs"),
        _headroom("clock", "at best speed follows the clock, up to its peak"),
    ),
}
