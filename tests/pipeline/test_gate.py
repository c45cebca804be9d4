import pytest

from profilo_pipeline import ProfiloError
from profilo_pipeline.evaluation.gate import decide


def scores(suite="synthetic/gate", **right):
    return [
        {"suite": suite, "engine": engine, "questions": 10, "right": n, "wrong": 10 - n} for engine, n in right.items()
    ]


@pytest.mark.parametrize(
    ("right", "winner"),
    [
        ({"base": 2, "sft": 9, "dpo": 8}, "sft"),
        ({"base": 2, "sft": 9, "dpo": 9}, "dpo"),
        ({"base": 5, "sft": 5, "dpo": 4}, None),
    ],
)
def test_the_best_adapter_wins_if_it_beats_the_base_model_and_the_test_split_has_no_say(right, winner):
    on_test = scores("synthetic/test", base=0, sft=0, dpo=10)
    assert decide(scores(**right) + on_test, ["sft", "dpo"]).winner == winner


def test_a_missing_score_is_an_error():
    with pytest.raises(ProfiloError, match="dpo has no score"):
        decide(scores(base=1, sft=9), ["sft", "dpo"])
