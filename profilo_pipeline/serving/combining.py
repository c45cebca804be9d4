"""One report from the rules' and the model's answers."""

from msgspec.structs import replace

from profilo_pipeline.diagnosis.catalogue import HEALTHY, INSUFFICIENT, bottlenecks
from profilo_pipeline.diagnosis.evidence.model import Subject
from profilo_pipeline.diagnosis.findings import Verdict, finding
from profilo_pipeline.diagnosis.report import Finding, Report
from profilo_pipeline.prompting.answer import Answer
from profilo_pipeline.prompting.prompt import WORDS, Prompt
from profilo_pipeline.serving.deployment import Deployment


def combined(
    by_rules: Report, answer: Answer, prompt: Prompt, deployment: Deployment, kind: str, insist: bool
) -> Report:
    """`kind` is the input's. With `insist`, the model leads whatever its record."""
    own, ruled = _model_finding(answer, prompt, by_rules.findings), by_rules.findings[0].bottleneck
    agrees = own.bottleneck == ruled
    lineage = {**deployment.lineage, "base_model": deployment.base_model}
    report = replace(by_rules, model_version=deployment.model_version, lineage=lineage)
    if insist or kind in deployment.leads_on or (ruled == INSUFFICIENT and not agrees and _bears_on_it(own, answer)):
        # "Cannot tell" stays, because it says what to measure.
        others = [each for each in by_rules.findings if each.bottleneck not in (own.bottleneck, HEALTHY)]
        notes = [
            "The rules agree." if agrees else f"The rules {_say(ruled, 'say')}.",
            "The model's answer is unconfirmed." if own.unconfirmed else "",
            "" if answer.explanation else "The model named the bottleneck; the wording is the catalogue's.",
        ]
        return replace(report, engine="model", engine_note=" ".join(filter(None, notes)), findings=[own, *others])
    why = "The rules lead, because it has not been shown to do as well on real input of this kind."
    opinion = "agrees." if agrees else f"{_say(own.bottleneck, 'says')}. {why}"
    return replace(
        report,
        engine_note=f"The model (version {deployment.model_version}) {opinion}",
        second_opinion=own,
        findings=[
            replace(each, adapted_code=own.adapted_code) if each.bottleneck == own.bottleneck else each
            for each in by_rules.findings
        ],
    )


def _bears_on_it(own: Finding, answer: Answer) -> bool:
    """A guess from measurements that say nothing of its bottleneck is no better than "cannot tell"."""
    metrics = bottlenecks()[own.bottleneck].metrics
    return WORDS in answer.evidence or any(each.metric in metrics for each in own.evidence)


def _say(bottleneck: str, verb: str) -> str:
    return "cannot tell" if bottleneck == INSUFFICIENT else f"{verb} {bottleneck} instead"


def _model_finding(answer: Answer, prompt: Prompt, by_rules: list[Finding]) -> Finding:
    cited = [prompt.shown[label] for label in dict.fromkeys(answer.evidence) if label in prompt.shown]
    verdict = Verdict(answer.bottleneck, "low", answer.explanation, answer.fix)
    own = finding(verdict, cited[0][1] if cited else Subject(), [measurement for measurement, _ in cited])
    # Where the rules found it too, their finding has all the numbers, a fitted fix and an earned confidence.
    confirmed = next((each for each in by_rules if each.bottleneck == answer.bottleneck), None)
    if confirmed is None:
        return replace(own, unconfirmed=answer.bottleneck != INSUFFICIENT, adapted_code=answer.code)
    root_cause = own.root_cause if answer.explanation else confirmed.root_cause
    return replace(confirmed, root_cause=root_cause, adapted_code=answer.code)
