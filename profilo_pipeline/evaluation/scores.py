"""From answers to scores, and the table that shows them."""

from collections.abc import Sequence
from typing import TypedDict

import polars as pl

from profilo_pipeline.diagnosis.catalogue import INSUFFICIENT

OUTCOMES = ("right", "wrong", "abstained", "unanswered")


class Score(TypedDict):
    """Counts of questions."""

    suite: str
    engine: str
    questions: int
    right: int
    wrong: int  # a named bottleneck that is not the cause: the outcome that costs trust
    abstained: int
    unanswered: int  # a malformed or ungrounded answer, or input that cannot be read


def outcome(answer: str | None, accepted: Sequence[str]) -> str:
    if answer in accepted:
        return "right"
    return "unanswered" if answer is None else "abstained" if answer == INSUFFICIENT else "wrong"


def count(answers: pl.DataFrame) -> list[Score]:
    counts = {name: (pl.col("outcome") == name).sum() for name in OUTCOMES}
    scores = answers.group_by("suite", "engine", maintain_order=True).agg(questions=pl.len(), **counts)
    ordered = scores.sort(~pl.col("suite").str.starts_with("synthetic"), "suite", maintain_order=True)
    return ordered.to_dicts()  # type: ignore[return-value]


def shares(score: Score) -> dict[str, float]:
    return {name: score[name] / score["questions"] for name in OUTCOMES}  # type: ignore[literal-required]


def as_metrics(scores: Sequence[Score]) -> dict[str, float]:
    return {
        f"{score['suite']}/{score['engine']}/{name}": share for score in scores for name, share in shares(score).items()
    }


def table(scores: Sequence[Score]) -> str:
    """Markdown that also lines up in a terminal."""
    rows = [
        (
            score["suite"],
            score["engine"],
            str(score["questions"]),
            *(f"{share:.0%}" for share in shares(score).values()),
        )
        for score in scores
    ]
    header = ("suite", "engine", "questions", *OUTCOMES)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = (header, tuple("-" * width for width in widths), *rows)
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |" for line in lines
    )
