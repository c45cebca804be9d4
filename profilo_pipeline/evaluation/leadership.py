"""The kinds of input on which the model may lead."""

import polars as pl

# Synthetic examples show only that it learnt the generator. Cases and the test split decide nothing.
REAL_ORIGINS = ("planted", "pair", "feedback", "user")
FEWEST_QUESTIONS = 10
FEWEST_FAMILIES = 3
# More than can be planted: those four are plain to see, and say nothing of the other bottlenecks.
FEWEST_LABELS = 5


def leads_on(answers: pl.DataFrame, engine: str) -> list[str]:
    """Where, on enough real gate questions, `engine` was right as often as the rules, and wrong no more often."""
    real = answers.filter(pl.col("suite").str.ends_with("/gate"), pl.col("origin").is_in(REAL_ORIGINS))
    rules = real.filter(pl.col("engine") == "rules").select("suite", "id", by_rules="outcome")
    both = real.filter(pl.col("engine") == engine).join(rules, on=["suite", "id"])

    def count(column: str, outcome: str) -> pl.Expr:
        return (pl.col(column) == outcome).sum()

    earned = (
        (pl.len() >= FEWEST_QUESTIONS)
        & (pl.col("family").n_unique() >= FEWEST_FAMILIES)
        & (pl.col("label").n_unique() >= FEWEST_LABELS)
        & (count("outcome", "right") > 0)
        & (count("outcome", "right") >= count("by_rules", "right"))
        & (count("outcome", "wrong") <= count("by_rules", "wrong"))
    )
    return sorted(both.drop_nulls("kind").group_by("kind").agg(earned=earned).filter("earned")["kind"])
