"""Bottlenecks of the machine, and between ranks."""

from profilo_pipeline.diagnosis.evidence.model import Subject
from profilo_pipeline.diagnosis.findings import Verdict, by_share

MOSTLY_HIDDEN = 90
SLOWEST_LINK_GBS = 10
# Nearer its power cap than this, a GPU lowers its clock by design.
AT_POWER_CAP = 85
NEAR_PEAK_CLOCK = 85


def collective_overhead(subject: Subject) -> Verdict | None:
    if subject.high("collectives") and subject.value("communication_overlap", 0) < MOSTLY_HIDDEN:
        # With one rank's trace, a collective's time includes waiting for a slow rank, which has another fix.
        observation = f"Collectives take {subject['collectives']} of the time."
        if subject.value("bus_bandwidth", SLOWEST_LINK_GBS) < SLOWEST_LINK_GBS and "rank_skew" not in subject:
            observation += (
                f" At {subject['bus_bandwidth']}, that is waiting or a broken link, not the size of the messages."
            )
            return Verdict("collective_overhead", "medium", observation, "links")
        return Verdict("collective_overhead", "high" if "rank_skew" in subject else "medium", observation)
    if subject.low("bus_efficiency"):
        observation = f"The largest all-reduce reaches {subject['bus_efficiency']} of what these GPUs should."
        return Verdict("collective_overhead", "high", observation, "links")
    return None


def straggler(subject: Subject) -> Verdict | None:
    return by_share("straggler", subject, "rank_skew", "Waiting for the last rank")


def memory_pressure(subject: Subject) -> Verdict | None:
    if subject.high("preemptions"):
        return Verdict("memory_pressure", "high", f"The server preempted {subject['preemptions']} requests.")
    if subject.high("kv_cache"):
        waiting = subject.value("waiting", 0)
        observation = f"The KV cache reaches {subject['kv_cache']}" + (
            f", with {waiting:.0f} requests waiting." if waiting else "."
        )
        return Verdict("memory_pressure", "high" if waiting else "medium", observation, "kv_cache")
    if subject.high("allocation_retries"):
        return Verdict(
            "memory_pressure", "medium", f"The log shows {subject['allocation_retries']} failed allocations."
        )
    return by_share("memory_pressure", subject, "allocator", "Allocating and freeing", "cache")


def throttling(subject: Subject) -> Verdict | None:
    if subject.high("clock_spread"):
        return Verdict("throttling", "medium", f"One busy GPU runs {subject['clock_spread']} slower than the others.")
    if subject.value("clock", 100) >= NEAR_PEAK_CLOCK:
        return None
    observation = f"Under load the clock is {subject['clock']} of its peak"
    if subject.high("temperature"):
        return Verdict("throttling", "high", f"{observation}, at {subject['temperature']}.")
    if subject.value("power", 0) >= AT_POWER_CAP:
        return Verdict("throttling", "low", f"{observation}, at the power cap.") if subject.low("clock") else None
    if subject.high("throttled"):
        return Verdict("throttling", "medium", f"{observation}, and the driver flags throttling.")
    if subject.low("clock") and "gpu_busy" in subject and not subject.low("gpu_busy"):
        return Verdict("throttling", "medium", f"{observation}, with power to spare.")
    return None


RULES = (collective_overhead, straggler, memory_pressure, throttling)
