"""Scores as Markdown that also lines up in a terminal."""

from collections.abc import Iterable, Sequence

import polars as pl

from profilo_pipeline.evaluation.scores import Estimate, Score, difference

_SHARES = ("top3", "macro_f1", "wrong", "false_alarms", "abstained", "grounded", "impact_error")
_COMPARED = (
    ("dpo", "sft"),
    *((model, rival) for model in ("dpo", "endpoint") for rival in ("rules", "tfidf", "lookup")),
)


def table(scores: Sequence[Score]) -> str:
    def row(score: Score) -> list[str]:
        estimates = score["estimates"]
        shares = (f"{estimates[name][0]:.0%}" if name in estimates else "" for name in _SHARES)
        about = (score["suite"], score["engine"], str(score["questions"]))
        return [*about, _with_interval(estimates["top1"], ".0%"), *shares, f"{estimates['seconds'][0]:.3f}"]

    return _markdown(("suite", "engine", "questions", "top1", *_SHARES, "seconds"), map(row, scores))


def differences(answers: pl.DataFrame) -> str:
    """Paired, and so narrower than two intervals side by side."""
    parts = answers.partition_by("suite", "engine", as_dict=True, maintain_order=True)
    rows = [
        (suite, f"{one} - {other}", _with_interval(difference(parts[suite, one], parts[suite, other]), "+.0%"))
        for suite in answers["suite"].unique(maintain_order=True)
        for one, other in _COMPARED
        if not suite.endswith("/gate") and {(suite, one), (suite, other)} <= parts.keys()
    ]
    return _markdown(("suite", "engines", "difference in top1"), rows)


def _with_interval(estimate: Estimate, style: str) -> str:
    return "{} ({} to {})".format(*(format(value, style) for value in estimate))


def _markdown(header: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    rows = list(body)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = (header, ["-" * width for width in widths], *rows)
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |" for line in lines
    )
