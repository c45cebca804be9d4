"""The gain to expect from removing a bottleneck: arithmetic on the evidence, whichever engine named it.

Each estimate is a (low, likely, high) triple. The high end is the bound that the measurement itself
sets; the other two are judgement about how much of that a usual fix recovers.
"""

from collections.abc import Callable
from typing import Literal

from profilo_pipeline.diagnosis.evidence.model import Subject
from profilo_pipeline.diagnosis.report import Speedup
from profilo_pipeline.hardware import occupancy

Triple = tuple[float, float, float]
Estimator = Callable[[Subject], Speedup | None]

# Some of any run stays, and a bound near 100% would turn rounding into a huge figure.
LARGEST_SHARE = 0.95
# Beyond this, another limit takes over before the measured one is gone.
LARGEST_KERNEL_GAIN = 8.0
# What an unknown GPU's memory is taken to reach, in percent of its peak.
USUAL_BANDWIDTH_CEILING = 76.0


def estimate(bottleneck: str, subject: Subject) -> Speedup | None:
    estimator = _ESTIMATORS.get(bottleneck)
    return estimator(subject) if estimator else None


def time_won(speedup: Speedup, subject: Subject) -> float:
    """As a share of the run."""
    return subject.weight * (1 - 1 / speedup.likely)


def _speedup(gains: Triple, scope: Literal["run", "kernel"], basis: str) -> Speedup:
    low, likely, high = (round(max(1.0, gain), 2) for gain in gains)
    return Speedup(low, likely, high, scope, basis)


def _removing(metric: str, recovered: Triple, how: str, *, only_idle: bool = False) -> Estimator:
    """Amdahl's law for a share of the run, of which a fix recovers a part."""

    def estimator(subject: Subject) -> Speedup | None:
        if metric not in subject:
            return None
        percent = subject[metric].value
        if only_idle:
            percent = min(percent, 100 - subject.value("gpu_busy", 0))
        if metric == "collectives":
            percent *= 1 - subject.value("communication_overlap", 0) / 100
        share = min(percent / 100, LARGEST_SHARE)
        low, likely, high = (1 / (1 - share * part) for part in recovered)
        basis = f"{share:.0%} of the time, of which {how} recovers {recovered[0]:.0%} to {recovered[2]:.0%}"
        return _speedup((low, likely, high), "run", basis)

    return estimator


def _toward(bound: float, subject: Subject, basis: str, reached: Triple = (0.15, 0.5, 1.0)) -> Speedup:
    """A kernel that may get up to `bound` times as fast, and goes part of the way on a log scale."""
    bound = min(max(bound, 1.0), LARGEST_KERNEL_GAIN)
    low, likely, high = (bound**part for part in reached)
    if subject.share is not None:
        overall = 1 / (1 - subject.share * (1 - 1 / likely))
        basis += f"; at {subject.share:.0%} of the time, that is about {overall:.2f}× overall"
    return _speedup((low, likely, high), "kernel", basis)


def _bandwidth_headroom(subject: Subject) -> float | None:
    if not subject.value("bandwidth", 0):
        return None
    return (subject["bandwidth"].ceiling or USUAL_BANDWIDTH_CEILING) / subject["bandwidth"].value


def _memory(subject: Subject) -> Speedup | None:
    if busy := subject.high("memory_busy") and subject.value("compute_busy", 0):
        return _toward(
            100 / busy, subject, f"at best the vector units, now {subject['compute_busy']} busy, set the pace"
        )
    headroom = _bandwidth_headroom(subject)
    basis = "at best the same bytes move at the achievable bandwidth"
    return _toward(headroom, subject, basis) if headroom else None


def _uncoalesced(subject: Subject) -> Speedup | None:
    if efficiency := subject.value("load_efficiency", 0):
        return _toward(100 / efficiency, subject, f"at best only the useful {subject['load_efficiency']} of bytes move")
    return _memory(subject)


def _registers(subject: Subject) -> Speedup | None:
    if not subject.high("vgprs"):
        return None
    waves = occupancy.waves_allowed(int(subject["vgprs"].value))
    target = min(4, 2 * waves)
    bound = min(target / waves, _bandwidth_headroom(subject) or LARGEST_KERNEL_GAIN)
    return _toward(bound, subject, f"at best speed follows occupancy, from {waves} to {target} waves a SIMD")


def _divergence(subject: Subject) -> Speedup | None:
    lanes = subject.value("active_lanes", 0)
    return _toward(100 / lanes, subject, f"at best all lanes work where {lanes:.0f}% do now") if lanes else None


def _atomics(subject: Subject) -> Speedup | None:
    if "atomics" not in subject:
        return None
    share = min(subject["atomics"].value / 100, LARGEST_SHARE)
    basis = f"at best the {share:.0%} that is atomics goes away"
    return _toward(1 / (1 - share), subject, basis, (0.3, 0.7, 1.0))


def _misalignment(subject: Subject) -> Speedup | None:
    efficiency = subject.value("gemm_efficiency", 0) or subject.value("matrix_busy", 0)
    if not efficiency:
        return None
    best = 1 - max(efficiency / 100, 1 / 3)
    return _removing("misaligned_gemm", (0.2 * best, 0.55 * best, best), "padding")(subject)


_ESTIMATORS: dict[str, Estimator] = {
    "dataloader_stall": _removing("loader_wait", (0.5, 0.85, 1.0), "loading ahead", only_idle=True),
    "launch_overhead": _removing("launch_gaps", (0.4, 0.8, 1.0), "a graph", only_idle=True),
    "host_device_transfer": _removing("transfers", (0.3, 0.7, 1.0), "overlapping or removing copies"),
    "collective_overhead": _removing("collectives", (0.2, 0.5, 0.9), "overlap or smaller messages"),
    "checkpoint_recompute": _removing("recompute", (0.25, 0.5, 1.0), "checkpointing fewer layers"),
    # BF16 has 4 to 16 times the FP32 matrix rate; 1.5 to 6 times is left after casts and memory limits.
    "fp32_no_matrix_cores": _removing("fp32_share", (1 - 1 / 1.5, 1 - 1 / 3, 1 - 1 / 6), "BF16"),
    "gemm_misalignment": _misalignment,
    "memory_bandwidth": _memory,
    "uncoalesced_access": _uncoalesced,
    "register_pressure": _registers,
    "divergence": _divergence,
    "atomic_contention": _atomics,
}
