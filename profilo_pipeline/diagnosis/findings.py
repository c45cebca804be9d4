"""Turning a verdict, of the rules or of the model, into a finding with its fix and its gain."""

from dataclasses import dataclass

from profilo_pipeline.diagnosis import impact
from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.diagnosis.evidence.kernel_kinds import short_name
from profilo_pipeline.diagnosis.evidence.model import Measurement, Subject
from profilo_pipeline.diagnosis.report import Citation, Confidence, Finding

MOST_CITATIONS = 5


@dataclass(frozen=True)
class Verdict:
    bottleneck: str
    confidence: Confidence
    observation: str = ""  # in the user's own numbers; the catalogue adds why it matters
    fix: str | None = None  # unless named, or if it does not fit: the catalogue's next that does


def by_share(
    bottleneck: str, subject: Subject, metric: str, what: str, fix: str | None = None, sure_from: float | None = 30
) -> Verdict | None:
    """The verdict on a share of the run's time that is too high."""
    if not subject.high(metric):
        return None
    sure = sure_from is not None and subject[metric].value >= sure_from
    return Verdict(bottleneck, "high" if sure else "medium", f"{what} takes {subject[metric]} of the time.", fix)


def finding(verdict: Verdict, subject: Subject, cited: list[Measurement] | None = None) -> Finding:
    entry = bottlenecks()[verdict.bottleneck]
    if cited is None:
        measured = (subject[metric] for metric in entry.metrics if metric in subject)
        cited = [each for each in measured if each.value or each.is_low][:MOST_CITATIONS]
    amiss = [each for each in cited if each.is_high or each.is_low]
    remedy = entry.fixes[entry.fix_for(subject.context, verdict.fix)]
    advice = (each.advice for each in cited if each.metric == remedy.fitted_by)
    return Finding(
        bottleneck=verdict.bottleneck,
        title=entry.title,
        confidence="medium" if verdict.confidence == "high" and amiss and amiss[0].rough else verdict.confidence,
        where=next((each.where for each in amiss if each.where), short_name(subject.kernel)),
        root_cause=f"{verdict.observation} {entry.cause}".strip(),
        evidence=[_citation(each) for each in cited],
        fix=remedy.as_fix(next(advice, "")),
        speedup=impact.estimate(verdict.bottleneck, subject),
        next_step=entry.next_step,
    )


def _citation(measurement: Measurement) -> Citation:
    kind, ceiling = measurement.kind, measurement.ceiling and round(measurement.ceiling, 2)
    return Citation(measurement.metric, round(measurement.value, 2), kind.unit, measurement.source, kind.label, ceiling)
