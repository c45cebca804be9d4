"""The answer when no bottleneck was found: healthy only if that was measured, and otherwise what to measure."""

from profilo_pipeline.diagnosis.catalogue import HEALTHY, INSUFFICIENT
from profilo_pipeline.diagnosis.evidence.kernel_kinds import short_name
from profilo_pipeline.diagnosis.evidence.model import Evidence, Measurement, Subject
from profilo_pipeline.diagnosis.findings import Verdict, finding
from profilo_pipeline.diagnosis.report import Finding

# The share of the time that must be near a ceiling.
HEALTHY_SHARE = 0.7


def without_bottleneck(evidence: Evidence) -> Finding:
    subjects = evidence.subjects or [Subject()]
    near = [(share, good, subject) for subject in subjects for share, good in _near_ceiling(subject)]
    if sum(share for share, _, _ in near) >= HEALTHY_SHARE and not any(each.low("gpu_busy") for each in subjects):
        _, good, subject = max(near, key=lambda each: each[0])
        against = f" against an achievable {good.ceiling:.0f}%" if good.ceiling else ""
        return finding(Verdict(HEALTHY, "medium", f"The figure for {good.kind.label} is {good}{against}."), subject)
    return finding(_cannot_tell(subjects), subjects[0])


def _near_ceiling(subject: Subject) -> list[tuple[float, Measurement]]:
    if subject.good("gemm_efficiency"):
        return [(subject.value("gemm_share", 0) / 100, subject["gemm_efficiency"])]
    return [(subject.weight, each) for each in subject.measurements.values() if each.is_good][:1]


def _cannot_tell(subjects: list[Subject]) -> Verdict:
    run, hottest = subjects[0], next((subject for subject in subjects if subject.share), None)
    if run.high("other_idle"):
        observation = f"The GPU idles {run['other_idle']} of the time, in long gaps or after blocking calls."
        return Verdict(INSUFFICIENT, "low", observation, "trace")
    if not run.low("gpu_busy") and (hottest or "gpu_busy" in run):
        observation = (
            f"The GPU is {run['gpu_busy']} busy, so any gain lies within the kernels. " if "gpu_busy" in run else ""
        )
        if hottest:
            observation += f"{short_name(hottest.kernel, 60)} takes the most time, {hottest.weight:.0%}."
        return Verdict(INSUFFICIENT, "low", observation.strip(), "counters")
    measured = any(subject.measurements for subject in subjects)
    return Verdict(
        INSUFFICIENT, "low", "" if measured else "The input has no GPU measurement that Profilo can judge.", "trace"
    )
