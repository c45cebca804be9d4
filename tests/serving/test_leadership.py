import polars as pl
import pytest

from profilo_pipeline.evaluation.leadership import leads_on

RULES = ["right"] * 6 + ["wrong"] * 2 + ["abstained"] * 2


def answers(model, families=3, labels=5, **changes):
    common = {"suite": "collected/gate", "origin": "feedback", "kind": "text"} | changes
    return pl.DataFrame(
        common
        | {"id": str(at), "family": str(at % families), "label": str(at % labels), "engine": engine, "outcome": outcome}
        for engine, outcomes in (("rules", RULES), ("dpo", model), ("sft", ["wrong"] * 10))
        for at, outcome in enumerate(outcomes)
    )


def test_the_lead_is_earned_kind_by_kind():
    worse = answers(["wrong"] * 10, kind="trace", suite="planted/gate", origin="planted")
    assert leads_on(pl.concat([answers(RULES[::-1]), worse]), "dpo") == ["text"]


@pytest.mark.parametrize(
    "frame",
    [
        answers(["right"] * 5 + ["abstained"] * 5),
        answers(["right"] * 7 + ["wrong"] * 3),
        answers(["right"] * 9),
        answers(["right"] * 10, families=2),
        answers(["right"] * 10, labels=4),
        answers(["right"] * 10, origin="synthetic"),
        answers(["right"] * 10, origin="cases"),
        answers(["right"] * 10, suite="collected/test"),
    ],
    ids=["less right", "more wrong", "few questions", "few families", "few labels", "synthetic", "cases", "test split"],
)
def test_what_earns_no_lead(frame):
    assert leads_on(frame, "dpo") == []
