"""Bottlenecks in how a model uses the libraries."""

from profilo_pipeline.diagnosis.evidence.model import Subject
from profilo_pipeline.diagnosis.findings import Verdict


def fp32_no_matrix_cores(subject: Subject) -> Verdict | None:
    if not subject.high("fp32_share"):
        return None
    observation = f"FP32 accounts for {subject['fp32_share']} of the work."
    return Verdict("fp32_no_matrix_cores", "high" if subject["fp32_share"].value >= 50 else "medium", observation)


def gemm_misalignment(subject: Subject) -> Verdict | None:
    if not subject.high("misaligned_gemm") or subject.good("matrix_busy"):
        return None
    # An odd shape costs only if the GEMM is slow too, which takes a second measurement to know.
    measured = "gemm_efficiency" in subject or "matrix_busy" in subject
    observation = f"The rows of {subject['misaligned_gemm'].where} are not 16-byte aligned."
    return Verdict("gemm_misalignment", "medium" if measured else "low", observation)


def checkpoint_recompute(subject: Subject) -> Verdict | None:
    if not subject.high("recompute"):
        return None
    return Verdict("checkpoint_recompute", "high", f"Recomputation takes {subject['recompute']} of the time.")


RULES = (fp32_no_matrix_cores, gemm_misalignment, checkpoint_recompute)
