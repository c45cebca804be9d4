"""What the benchmark asks: held-out examples and the user's cases, in one form."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from profilo_pipeline.diagnosis.evidence.gather import gather
from profilo_pipeline.diagnosis.evidence.model import Evidence
from profilo_pipeline.examples.cases import Case
from profilo_pipeline.profiles.lake import Lake
from profilo_pipeline.prompting.prompt import Prompt, build_prompt


@dataclass(frozen=True)
class Question:
    suite: str  # synthetic/gate, synthetic/test, collected/gate, collected/test or cases/<file>
    id: str
    accepted: tuple[str, ...]
    evidence: Evidence | None  # None if the input cannot be read

    @cached_property
    def prompt(self) -> Prompt | None:
        return build_prompt(self.evidence) if self.evidence else None


def held_out(splits: pl.DataFrame, lake: Lake) -> list[Question]:
    rows = splits.filter(pl.col("split").is_in(["gate", "test"]))
    profiles = lake.load(rows["profile_id"].to_list())
    return [
        Question(f"{origin}/{split}", id, (label,), gather(profiles[id]))
        for origin, split, id, label in rows.select("origin", "split", "profile_id", "label").rows()
    ]


def from_cases(suites: Mapping[str, list[Case]]) -> list[Question]:
    return [
        Question(f"cases/{name}", case.id, case.accepted, gather(case.run.profile) if case.run else None)
        for name, cases in suites.items()
        for case in cases
    ]
