"""The rules' report on a Profile."""

from profilo_pipeline.diagnosis.evidence.model import Evidence
from profilo_pipeline.diagnosis.report import Report, Roofline
from profilo_pipeline.diagnosis.rules.ranking import apply_rules
from profilo_pipeline.diagnosis.summary import summarise
from profilo_pipeline.profiles.profile import Profile


def report_by_rules(profile: Profile, evidence: Evidence) -> Report:
    gpu = evidence.gpu
    points = [point for point in evidence.roofline if point.flops_per_byte > 0 and point.tflops > 0]
    roofs = {point.dtype: top for point in points if gpu and (top := gpu.gemm_ceiling_tflops(point.dtype))}
    return Report(
        engine="rules",
        formats=list(profile.formats),
        gpu=gpu.name if gpu else None,
        summary=summarise(profile),
        findings=apply_rules(evidence),
        warnings=[*profile.warnings, *evidence.warnings],
        breakdown=evidence.breakdown,
        roofline=Roofline(gpu.bandwidth_ceiling_gbs if gpu else None, roofs, points),
    )
