"""Bottlenecks within one kernel."""

from profilo_pipeline.diagnosis.evidence.model import Subject
from profilo_pipeline.diagnosis.findings import Verdict

# With vector units busier than this, memory is not alone in setting the pace.
MOSTLY_COMPUTING = 50


def _saturates_something(subject: Subject) -> bool:
    return any(subject.good(metric) for metric in ("bandwidth", "compute_busy", "matrix_busy"))


def register_pressure(subject: Subject) -> Verdict | None:
    if _saturates_something(subject):
        return None
    if subject.high("spills"):
        return Verdict("register_pressure", "high", f"The compiler spills registers ({subject['spills'].source}).")
    # Scratch alone may be an indexed local array. Beside a full register budget it is a spill.
    if subject.high("scratch") and subject.value("vgprs", 0) >= 128:
        observation = f"The kernel uses {subject['vgprs']} registers and {subject['scratch']} of scratch memory."
        return Verdict("register_pressure", "medium", observation)
    if subject.high("vgprs") and ("occupancy" not in subject or subject.low("occupancy")):
        observation = f"The kernel uses {subject['vgprs']} registers a lane."
        return Verdict("register_pressure", "high" if "occupancy" in subject else "low", observation)
    return None


def divergence(subject: Subject) -> Verdict | None:
    if subject.good("bandwidth"):
        return None
    if subject.low("active_lanes"):
        observation = f"On average, {subject['active_lanes']} of a wave's lanes are active."
        return Verdict("divergence", "high" if subject["active_lanes"].value < 50 else "medium", observation)
    if subject.high("divergent_branches") and "active_lanes" not in subject:
        return Verdict("divergence", "medium", f"{subject['divergent_branches']} of branches diverge.")
    return None


def atomic_contention(subject: Subject) -> Verdict | None:
    if not subject.high("atomics") or subject.good("bandwidth"):
        return None
    return Verdict("atomic_contention", "medium", f"Atomics account for {subject['atomics']}.")


def uncoalesced_access(subject: Subject) -> Verdict | None:
    if subject.low("load_efficiency"):
        return Verdict("uncoalesced_access", "high", f"Only {subject['load_efficiency']} of the bytes loaded are used.")
    return None


def slow_memory(subject: Subject) -> Verdict | None:
    """Low bandwidth is also a symptom of every other bottleneck, so this is asked only when no other rule fired."""
    if subject.value("compute_busy", 0) >= MOSTLY_COMPUTING or _saturates_something(subject) or subject.low("gpu_busy"):
        return None
    if subject.low("l2_hit") and subject.low("bandwidth"):
        observation = (
            f"L2 hits are {subject['l2_hit']}, under a plain copy's third, at {subject['bandwidth']} of peak bandwidth."
        )
        return Verdict("uncoalesced_access", "medium" if subject.high("memory_busy") else "low", observation)
    if subject.high("memory_busy"):
        observation = f"The memory unit is {subject['memory_busy']} busy."
        return Verdict("memory_bandwidth", "medium" if "compute_busy" in subject else "low", observation)
    idle_elsewhere = "memory_busy" in subject or subject.low("occupancy") or subject.value("l2_hit", 0) > 80
    if subject.low("bandwidth") and len(subject.measurements) > 1 and not idle_elsewhere:
        observation = (
            f"It reaches {subject['bandwidth']} of peak bandwidth, and nothing else that was measured explains that."
        )
        return Verdict("memory_bandwidth", "low", observation)
    return None


RULES = (register_pressure, divergence, atomic_contention, uncoalesced_access)
