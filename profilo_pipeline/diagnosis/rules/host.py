"""Bottlenecks that leave the GPU's compute units waiting: on the host, on the bus or on other ranks."""

from profilo_pipeline.diagnosis.evidence.model import Subject
from profilo_pipeline.diagnosis.findings import Verdict
from profilo_pipeline.diagnosis.report import Confidence

# Host work beside a GPU this busy is hidden, however long it takes.
SATURATED = 90
CLEAR_SHARE = 30


def _by_share(subject: Subject, metric: str) -> Confidence:
    return "high" if subject[metric].value >= CLEAR_SHARE else "medium"


def dataloader_stall(subject: Subject) -> Verdict | None:
    if not subject.high("loader_wait") or subject.value("gpu_busy", 0) >= SATURATED:
        return None
    observation = f"Waiting for batches takes {subject['loader_wait']} of the time."
    return Verdict("dataloader_stall", _by_share(subject, "loader_wait"), observation)


def launch_overhead(subject: Subject) -> Verdict | None:
    if subject.value("gpu_busy", 0) >= SATURATED:
        return None
    if subject.high("launch_gaps"):
        observation = f"Gaps between launches take {subject['launch_gaps']} of the time."
        return Verdict("launch_overhead", _by_share(subject, "launch_gaps"), observation)
    if "launch_gaps" not in subject and subject.low("mean_kernel_time") and subject.low("gpu_busy"):
        observation = (
            f"Kernels last {subject['mean_kernel_time']} on average and the GPU is {subject['gpu_busy']} busy."
        )
        return None if subject.high("loader_wait") else Verdict("launch_overhead", "low", observation)
    return None


def host_device_transfer(subject: Subject) -> Verdict | None:
    if subject.high("transfers"):
        observation = f"Copies between host and GPU take {subject['transfers']} of the time."
        return Verdict("host_device_transfer", _by_share(subject, "transfers"), observation)
    if "transfers" not in subject and subject.high("pcie_busy") and subject.low("gpu_busy"):
        observation = f"The bus is {subject['pcie_busy']} busy and the GPU only {subject['gpu_busy']}."
        return Verdict("host_device_transfer", "medium", observation)
    return None


def collective_overhead(subject: Subject) -> Verdict | None:
    if not subject.high("collectives") or subject.value("communication_overlap", 0) >= SATURATED:
        return None
    # Never high: a collective's time includes waiting for a slow rank, which has another fix.
    return Verdict("collective_overhead", "medium", f"Collectives take {subject['collectives']} of the time.")


RULES = (dataloader_stall, launch_overhead, host_device_transfer, collective_overhead)
