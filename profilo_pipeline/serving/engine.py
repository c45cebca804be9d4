"""Diagnosing: the rules always run, and the deployed model is asked unless told otherwise."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, get_args

from msgspec.structs import replace

from profilo_pipeline.diagnosis.by_rules import report_by_rules
from profilo_pipeline.diagnosis.evidence.gather import gather
from profilo_pipeline.diagnosis.evidence.model import Evidence, Subject
from profilo_pipeline.diagnosis.findings import Verdict, finding
from profilo_pipeline.diagnosis.report import Finding, Report
from profilo_pipeline.errors import InputError, ModelError
from profilo_pipeline.profiles.reading import read_run, sources_at
from profilo_pipeline.profiles.source import Source
from profilo_pipeline.prompting.answer import Answer
from profilo_pipeline.prompting.prompt import PROMPT_VERSION, Prompt, build_prompt
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.settings import Settings

Engine = Literal["auto", "rules", "model"]
ENGINES: tuple[Engine, ...] = get_args(Engine)


def diagnose(
    *paths: str | PathLike[str], text: str | None = None, engine: Engine = "auto", gpu: str | None = None
) -> Report:
    """Diagnose files and folders, pasted `text`, or both, as one run.

    Raises InputError if nothing can be read, and ModelError if `engine` is "model" and the model cannot answer.
    """
    pasted = [] if text is None else [Source.from_text(text)]
    return diagnose_sources([*sources_at(paths), *pasted], engine, gpu)


def diagnose_sources(sources: Sequence[Source], engine: Engine, gpu: str | None) -> Report:
    if engine not in ENGINES:
        raise InputError(f"{engine}: not an engine; choose from {', '.join(ENGINES)}")
    profile = read_run(sources).profile
    evidence = gather(profile, gpu)
    by_rules = report_by_rules(profile, evidence)
    if engine == "rules":
        return by_rules
    try:
        by_model = _ask_model(evidence, by_rules)
    except ModelError as error:
        if engine == "model":
            raise ModelError(f"the model did not answer: {error}") from error
        return replace(by_rules, engine_note=f"The model did not answer: {error}.")
    named = by_model.findings[0].bottleneck
    if engine == "model" or named == by_rules.findings[0].bottleneck:
        return by_model
    note = (
        f"The model says {named} instead. The rules lead, because it has not been shown to do better on real profiles."
    )
    return replace(by_rules, engine_note=note)


def _ask_model(evidence: Evidence, by_rules: Report) -> Report:
    settings = Settings.load()
    try:
        deployment = Deployment.load(settings)
    except InputError as error:
        raise ModelError(str(error)) from error
    if deployment is None:
        raise ModelError("none is deployed; `profilo run` trains one")
    if deployment.prompt_version != PROMPT_VERSION:
        raise ModelError("it was trained for another release's prompt; `profilo run` retrains it")
    # Here, because httpx takes a tenth of a second to import.
    from profilo_pipeline.serving.client import ask
    from profilo_pipeline.serving.follower import Status

    prompt = build_prompt(evidence)
    running = Status.of_running(settings)
    answer = ask(running.url if running else settings.url("model"), prompt, settings.model_timeout_s)
    leading = by_rules.findings[0]
    agrees = answer.bottleneck == leading.bottleneck
    notes = ["The rules agree." if agrees else f"The rules say {leading.bottleneck} instead."]
    if not answer.explanation:
        notes.append("The model named the bottleneck; the wording is the catalogue's.")
    others = [each for each in by_rules.findings if each.bottleneck != answer.bottleneck and each.speedup]
    return replace(
        by_rules,
        engine="model",
        engine_note=" ".join(notes),
        model_version=deployment.model_version,
        findings=[_model_finding(answer, prompt, by_rules.findings), *others],
    )


def _model_finding(answer: Answer, prompt: Prompt, by_rules: list[Finding]) -> Finding:
    cited = [prompt.shown[label] for label in dict.fromkeys(answer.evidence)]
    verdict = Verdict(answer.bottleneck, "low", answer.explanation, answer.fix)
    own = finding(verdict, cited[0][1] if cited else Subject(), [measurement for measurement, _ in cited])
    # Where the rules found it too, their finding has all the numbers, a fitted fix and an earned confidence.
    confirmed = next((each for each in by_rules if each.bottleneck == answer.bottleneck), None)
    if confirmed is None:
        return own
    return replace(confirmed, root_cause=own.root_cause) if answer.explanation else confirmed
