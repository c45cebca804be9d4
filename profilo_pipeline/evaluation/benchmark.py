"""Every engine's answer to every question."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from profilo_pipeline.diagnosis.rules.ranking import apply_rules
from profilo_pipeline.errors import ModelError
from profilo_pipeline.evaluation import inference
from profilo_pipeline.evaluation.questions import Question
from profilo_pipeline.evaluation.scores import outcome
from profilo_pipeline.prompting.answer import MOST_ANSWER_TOKENS, grounded_answer
from profilo_pipeline.prompting.prompt import PROMPT_VERSION, Prompt
from profilo_pipeline.storage import fingerprint, read_record, write_record
from profilo_pipeline.synthetic.generator import LABELS
from profilo_pipeline.training.adapters import record_of


def run_benchmark(
    questions: Sequence[Question], adapters: Mapping[str, Path], cache: Path, log: Callable[[str], None]
) -> pl.DataFrame:
    """A row for each engine and question. `adapters` are by engine name, and share a base model."""
    base_model, *_ = [record_of(adapter).base_model for adapter in adapters.values()]
    prompts = [question.prompt for question in questions]
    labels = list(LABELS)

    def replies(engine: str, identity: object, ask: Callable[[list[str]], list[str]]) -> dict[str, str]:
        file = cache / f"{fingerprint(identity, PROMPT_VERSION, MOST_ANSWER_TOKENS)}.json"
        known = read_record(file, dict)["replies"] if file.exists() else {}
        new = sorted({prompt.text for prompt in prompts if prompt} - known.keys())
        log(f"scoring {engine} on {len(new)} new prompts")
        if new:
            known |= dict(zip(new, ask(new), strict=True))
            write_record(file, {"replies": known})
        return known

    # With the first adapter's key, because a base model's name can come to mean other weights.
    identity = (base_model, labels, next(iter(adapters.values())).name)
    ranked = replies("base", identity, partial(inference.likeliest_labels, base_model, labels=labels))
    answers: dict[str, list[str | None]] = {
        "rules": [apply_rules(each.evidence)[0].bottleneck if each.evidence else None for each in questions],
        "base": [ranked[prompt.text] if prompt else None for prompt in prompts],
    }
    for engine, adapter in adapters.items():
        said = replies(engine, adapter.name, partial(inference.replies, adapter))
        answers[engine] = [_bottleneck(said[prompt.text], prompt) if prompt else None for prompt in prompts]
    rows = [
        (question.suite, question.id, engine, question.accepted[0], answer, outcome(answer, question.accepted))
        for engine, given in answers.items()
        for question, answer in zip(questions, given, strict=True)
    ]
    columns = ("suite", "id", "engine", "label", "answer", "outcome")
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")


def _bottleneck(reply: str, prompt: Prompt) -> str | None:
    try:
        return grounded_answer(reply, prompt.text, list(prompt.shown)).bottleneck
    except ModelError:
        return None
