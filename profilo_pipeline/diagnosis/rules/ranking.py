"""Every rule on every subject, the findings ranked by the time that they can win."""

from profilo_pipeline.diagnosis.evidence.model import Evidence, Subject
from profilo_pipeline.diagnosis.findings import Verdict, finding
from profilo_pipeline.diagnosis.impact import time_won
from profilo_pipeline.diagnosis.report import Finding
from profilo_pipeline.diagnosis.rules import host, kernel, library
from profilo_pipeline.diagnosis.rules.neither import without_bottleneck

_BELIEF = {"high": 1.0, "medium": 0.75, "low": 0.3}
# For ranking alone, where the evidence supports no number.
_UNKNOWN_WIN = 0.25


def apply_rules(evidence: Evidence) -> list[Finding]:
    found = [(finding(verdict, subject), subject) for subject in evidence.subjects for verdict in _verdicts(subject)]
    found.sort(key=lambda pair: -_worth(*pair))
    return [each for each, _ in found] or [without_bottleneck(evidence)]


def _verdicts(subject: Subject) -> list[Verdict]:
    verdicts = [verdict for rule in (*host.RULES, *library.RULES, *kernel.RULES) if (verdict := rule(subject))]
    if not verdicts and (verdict := kernel.slow_memory(subject)):
        return [verdict]
    return verdicts


def _worth(found: Finding, subject: Subject) -> float:
    won = time_won(found.speedup, subject) if found.speedup else _UNKNOWN_WIN * subject.weight
    return _BELIEF[found.confidence] * won
