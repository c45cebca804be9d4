"""What must hold of splits before anything is trained on them. Each check returns the problems that it finds."""

from collections.abc import Callable, Iterable, Sequence

import polars as pl

from profilo_pipeline.errors import ModelError
from profilo_pipeline.examples.held_out import marks_of
from profilo_pipeline.examples.labelled import OPTIONAL
from profilo_pipeline.examples.splits import leaking, near_duplicates
from profilo_pipeline.examples.store import chat_rows
from profilo_pipeline.profiles.lake import Lake
from profilo_pipeline.prompting.answer import grounded_answer
from profilo_pipeline.prompting.prompt import Message


def schema_problems(examples: pl.DataFrame, schema: pl.Schema) -> list[str]:
    if examples.schema != schema:
        return [f"the columns are {dict(examples.schema)}, not {dict(schema)}"]
    if holes := [f"{column.name} has nulls" for column in examples.drop(OPTIONAL) if column.has_nulls()]:
        return holes
    problems = []
    for row in examples.iter_rows(named=True):
        try:
            if grounded_answer(row["answer"], row["prompt"], row["citable"]).bottleneck != row["label"]:
                problems.append(f"{row['profile_id']}: the answer is not the label")
        except ModelError as error:
            problems.append(f"{row['profile_id']}: {error}")
        if row.get("rejected") == row["answer"]:
            problems.append(f"{row['profile_id']}: the rejected answer is the chosen one")
    return problems


def duplicates(examples: pl.DataFrame) -> list[str]:
    repeated = examples.filter(pl.col("prompt").is_duplicated())
    same = [f"{', '.join(ids)} have one prompt" for _, ids in repeated.group_by("prompt").agg("profile_id").rows()]
    return same or [f"{id} nearly repeats a held-out example" for id in leaking(examples)]


def cases_within(examples: pl.DataFrame, lake: Lake, reserved: set[str], case_prompts: Sequence[str]) -> list[str]:
    """From the lake's profiles themselves, whatever the step that made the examples believed."""
    sources = examples["source_id"].drop_nulls().unique().sort().to_list() if reserved else []
    behind = [id for id in sources if not reserved.isdisjoint(marks_of(lake.load([id])[id]))]
    learnt = examples.filter(pl.col("split").is_in(["train", "validation"]))
    near = zip(learnt["profile_id"], near_duplicates(learnt["prompt"].to_list(), case_prompts), strict=True)
    return [f"profile {id} is behind an evaluation case" for id in behind] + [
        f"{id} nearly repeats an evaluation case" for id, is_near in near if is_near
    ]


def too_long(examples: pl.DataFrame, count_tokens: Callable[[list[Message]], int], most: int) -> list[str]:
    """The trainer cuts the end off a long example, and the end is the answer."""
    problems = []
    for profile_id, row in zip(examples["profile_id"], chat_rows(examples), strict=True):
        prompt = row.pop("prompt")
        if (tokens := max(count_tokens(prompt + reply) for reply in row.values())) > most:
            problems.append(f"{profile_id} has {tokens} tokens, over the recipe's {most}")
    return problems


def missing_labels(examples: pl.DataFrame, splits: Iterable[str], labels: Iterable[str]) -> list[str]:
    present = set(examples.select("split", "label").rows())
    return [f"{split} has no {label}" for label in labels for split in splits if (split, label) not in present]


def shared_families(examples: pl.DataFrame) -> list[str]:
    sides = examples.group_by("family").agg(pl.col("split").unique().sort())
    return [f"{family} is in {' and '.join(splits)}" for family, splits in sides.rows() if len(splits) > 1]
