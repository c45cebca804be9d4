import pytest

from profilo_pipeline.evaluation.gate import Entrant, decide
from profilo_pipeline.training.recipe import Floors

FLOORS = Floors(top1=0.5, grounded=0.9, false_alarms=0.2)
SFT, DPO, CHAMPION = Entrant("sft", "3", "c"), Entrant("dpo", "4", "d"), Entrant("champion", "2", "b")


def score(engine, right, suite="synthetic/gate", **changed):
    counts = {"questions": 100, "right": right, "wrong": 100 - right, "unanswered": 0, "healthy": 10, "false_alarms": 1}
    return {"suite": suite, "engine": engine, **counts, **changed}


def against_the_champion(*scores, **options):
    return decide([score("base", 10), *scores], [DPO], CHAMPION, FLOORS, **options)


@pytest.mark.parametrize(("sft", "dpo", "winner"), [(90, 80, "3"), (90, 90, "4"), (50, 49, "3"), (49, 49, None)])
def test_the_best_that_passes_wins_and_only_the_gate_split_has_a_say(sft, dpo, winner):
    elsewhere = [score(name, n, suite) for name, n in (("sft", 0), ("dpo", 100)) for suite in ("a/test", "cases/x")]
    scores = [score("base", 10), score("sft", sft), score("dpo", dpo), *elsewhere]
    assert decide(scores, [SFT, DPO], None, FLOORS).champion == winner


@pytest.mark.parametrize(
    ("candidate", "champion", "reason"),
    [
        (score("dpo", 49), score("champion", 20), "49 of 100 right (at least 50%)"),
        (score("dpo", 80, unanswered=11), score("champion", 20), "89 of 100 grounded (at least 90%)"),
        (score("dpo", 80, false_alarms=3), score("champion", 20, false_alarms=5), "false alarms on 3 of 10"),
        (score("dpo", 80), score("champion", 81), "80 right and 20 wrong to the champion's 81 and 19"),
        (score("dpo", 80), score("champion", 80, wrong=5), "80 right and 20 wrong to the champion's 80 and 5"),
        (score("dpo", 81), score("champion", 80, wrong=5), "19 wrong or unusable to the champion's 5"),
        (score("dpo", 99, false_alarms=1), score("champion", 60, false_alarms=0), "1 false alarms to the champion's 0"),
        (score("dpo", 99, healthy=0, false_alarms=0), score("champion", 60), "no healthy run"),
        (score("dpo", 99, false_alarms=None), score("champion", 60), "dpo has no count of false_alarms"),
        (score("dpo", 99, unanswered=float("nan")), score("champion", 60), "dpo has no count of unanswered"),
        (score("dpo", 99, "synthetic/test"), score("champion", 60), "dpo has no score"),
        (score("dpo", 99), score("champion", 60, "synthetic/test"), "champion has no score"),
        (score("dpo", 99), score("champion", 60, questions=70), "asked other questions"),
    ],
)
def test_each_shortfall_refuses_with_its_reason(candidate, champion, reason):
    decision = against_the_champion(candidate, champion)
    assert (decision.action, decision.champion) == ("refused", "2")
    assert reason in decision.reason


def test_one_that_is_as_good_as_the_champion_and_exactly_on_its_floors_is_promoted():
    counts = {"unanswered": 10, "false_alarms": 2}
    decision = against_the_champion(score("dpo", 50, **counts), score("champion", 50, **counts))
    assert (decision.action, decision.champion, decision.previous) == ("promoted", "4", "2")


def test_a_gain_on_synthetic_questions_does_not_hide_a_loss_on_real_ones():
    real = [score(name, n, "real/gate", questions=9, wrong=9 - n) for name, n in (("dpo", 4), ("champion", 6))]
    decision = against_the_champion(score("dpo", 99), score("champion", 70), *real)
    assert decision.verdicts[0].reasons == "on real profiles, 4 right to the champion's 6"


def test_one_that_learnt_nothing_is_refused_whatever_the_floors():
    assert decide([score("base", 60), score("dpo", 60)], [DPO], None, FLOORS).action == "refused"


def test_a_champion_that_cannot_be_asked_is_no_bar():
    assert against_the_champion(score("dpo", 60), comparable=False).action == "promoted"


def test_the_champion_wins_a_tie_with_the_other_adapter_of_its_run():
    decision = decide([score("base", 1), score("sft", 80), score("dpo", 80)], [SFT, DPO], SFT, FLOORS)
    assert (decision.action, decision.champion) == ("kept", "3")
