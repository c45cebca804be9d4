"""Labelled examples: the prompt that a profile gives, and the answer that its known cause calls for."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from profilo_pipeline.diagnosis.catalogue import INSUFFICIENT, bottlenecks
from profilo_pipeline.diagnosis.evidence.gather import gather
from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.prompting.answer import Answer
from profilo_pipeline.prompting.prompt import Prompt, build_prompt
from profilo_pipeline.storage import fingerprint

SPLITS = ("train", "validation", "gate", "test")

EXAMPLE_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("profile_id", "origin", "family", "split", "label", "prompt"), pl.String()),
        "citable": pl.List(pl.String()),
        "answer": pl.String(),
    }
)


@dataclass(frozen=True)
class Labelled:
    profile_id: str
    profile: Profile
    origin: str  # synthetic or collected
    family: str
    split: str
    label: str

    @classmethod
    def collected(cls, profile_id: str, profile: Profile, label: str) -> "Labelled":
        """Runs of the same kernels are one family, and the family's name fixes its split for good."""
        family = fingerprint(sorted(profile["kernels"]["name"].unique()) or profile_id)
        split = (*["train"] * 7, *SPLITS[1:])[int(family, 16) % 10]
        return cls(profile_id, profile, "collected", family, split, label)


def to_examples(labelled: Iterable[Labelled]) -> pl.DataFrame:
    """Leaves out a profile that shows nothing to cite for its cause: it would teach the model to guess."""
    rows = []
    for each in labelled:
        prompt = build_prompt(gather(each.profile))
        if answer := _right_answer(each.label, prompt):
            about = (each.profile_id, each.origin, each.family, each.split, each.label)
            rows.append((*about, prompt.text, list(prompt.shown), answer.to_json()))
    return pl.DataFrame(rows, schema=EXAMPLE_SCHEMA, orient="row")


def _right_answer(label: str, prompt: Prompt) -> Answer | None:
    entry = bottlenecks()[label]
    shown = {measurement.metric: measurement for measurement, _ in prompt.shown.values()}
    cited = [measurement.kind.label for metric, measurement in shown.items() if metric in entry.metrics][:1]
    if label == INSUFFICIENT:
        has_timeline = "gpu_busy" in shown and not shown["gpu_busy"].is_low
        return Answer(label, cited, "counters" if has_timeline else "trace")
    return Answer(label, cited, entry.fix_for(frozenset())) if cited else None
