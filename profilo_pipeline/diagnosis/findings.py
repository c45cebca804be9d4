"""Turning a verdict, of the rules or of the model, into a finding with its fix and its gain."""

from dataclasses import dataclass

from profilo_pipeline.diagnosis import impact
from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.diagnosis.evidence.kernel_kinds import short_name
from profilo_pipeline.diagnosis.evidence.model import Measurement, Subject
from profilo_pipeline.diagnosis.report import Citation, Confidence, Finding


@dataclass(frozen=True)
class Verdict:
    bottleneck: str
    confidence: Confidence
    observation: str = ""  # in the user's own numbers; the catalogue adds why it matters
    fix: str | None = None  # the catalogue's first, unless named


def bearing_on(bottleneck: str, subject: Subject) -> list[Measurement]:
    return [subject[metric] for metric in bottlenecks()[bottleneck].metrics if metric in subject]


def finding(verdict: Verdict, subject: Subject, cited: list[Measurement] | None = None) -> Finding:
    entry = bottlenecks()[verdict.bottleneck]
    cited = bearing_on(verdict.bottleneck, subject) if cited is None else cited
    amiss = [each for each in cited if each.is_high or each.is_low]
    remedy = entry.fixes[verdict.fix or next(iter(entry.fixes))]
    return Finding(
        bottleneck=verdict.bottleneck,
        title=entry.title,
        confidence=verdict.confidence,
        where=next((each.where for each in amiss if each.where), short_name(subject.kernel)),
        root_cause=f"{verdict.observation} {entry.cause}".strip(),
        evidence=[_citation(each) for each in cited],
        fix=remedy.as_fix(next((each.advice for each in amiss if each.metric in entry.metrics and each.advice), "")),
        speedup=impact.estimate(verdict.bottleneck, subject),
        next_step=entry.next_step,
    )


def _citation(measurement: Measurement) -> Citation:
    kind, ceiling = measurement.kind, measurement.ceiling and round(measurement.ceiling, 2)
    return Citation(measurement.metric, round(measurement.value, 2), kind.unit, measurement.source, kind.label, ceiling)
