"""Which adapter, if any, may become champion. Only the gate split has a say, and what is not measured fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from profilo_pipeline.evaluation.decisions import Check, Decision, Verdict
from profilo_pipeline.training.recipe import Floors

Scores = Sequence[Mapping[str, Any]]
_COUNTS = ("questions", "right", "wrong", "unanswered", "healthy", "false_alarms")


@dataclass(frozen=True)
class Entrant:
    engine: str  # its name in the scores
    version: str
    adapter: str
    rolled_back: bool = False


class _Missing(Exception):
    pass


def decide(
    scores: Scores, candidates: Sequence[Entrant], champion: Entrant | None, floors: Floors, comparable: bool = True
) -> Decision:
    """Of those that pass, the most right answers win, then the fewest wrong, then the champion, then the later stage.

    A champion that was trained on another form of prompt cannot be asked, and is not `comparable`.
    """
    previous = champion.version if champion else None
    rival = champion if comparable else None
    verdicts = [
        Verdict(each.engine, each.version, each.adapter, _checks(scores, each, rival, floors)) for each in candidates
    ]

    def rank(verdict: Verdict) -> tuple[int, int, bool]:
        own = _totals(scores, verdict.engine)
        return own["right"], -own["wrong"], verdict.version == previous

    best = max((verdict for verdict in reversed(verdicts) if verdict.passed), key=rank, default=None)
    if best is None:
        reasons = ". ".join(f"Version {each.version} ({each.engine}): {each.reasons}" for each in verdicts)
        return Decision("refused", previous, previous, f"No candidate passes the gate. {reasons}", verdicts)
    action, verb = ("kept", "stays") if best.version == previous else ("promoted", "becomes")
    reason = f"Version {best.version} ({best.engine}) {verb} the champion: {best.reasons}"
    return Decision(action, best.version, previous, reason, verdicts)  # type: ignore[arg-type]


def _checks(scores: Scores, candidate: Entrant, champion: Entrant | None, floors: Floors) -> list[Check]:
    checks = [Check(False, "it was rolled back")] if candidate.rolled_back else []
    try:
        own, base = _totals(scores, candidate.engine), _totals(scores, "base")
        checks += _against_floors(own, floors)
        checks.append(Check(own["right"] > base["right"], f"{own['right']} right to the base model's {base['right']}"))
        if champion and champion.version != candidate.version:
            checks += _against_champion(own, _totals(scores, champion.engine))
            # Apart, because the synthetic questions are so many that they would hide a loss on the real ones.
            if any(_is_real(score) for score in _on_gate(scores, candidate.engine)):
                mine, its = (_totals(list(filter(_is_real, scores)), each.engine) for each in (candidate, champion))
                text = f"on real profiles, {mine['right']} right to the champion's {its['right']}"
                checks.append(Check(mine["right"] >= its["right"], text))
    except _Missing as missing:
        checks.append(Check(False, str(missing)))
    return checks


def _against_floors(own: Mapping[str, int], floors: Floors) -> list[Check]:
    asked, right, grounded = own["questions"], own["right"], own["questions"] - own["unanswered"]
    alarms, healthy = own["false_alarms"], own["healthy"]
    return [
        Check(right / asked >= floors.top1, f"{right} of {asked} right (at least {floors.top1:.0%})"),
        Check(grounded / asked >= floors.grounded, f"{grounded} of {asked} grounded (at least {floors.grounded:.0%})"),
        Check(
            alarms / healthy <= floors.false_alarms,
            f"false alarms on {alarms} of {healthy} healthy runs (at most {floors.false_alarms:.0%})",
        )
        if healthy
        else Check(False, "the gate split has no healthy run to measure false alarms on"),
    ]


def _against_champion(own: Mapping[str, int], its: Mapping[str, int]) -> list[Check]:
    if own["questions"] != its["questions"]:
        raise _Missing("the champion was asked other questions")
    # More right answers must not be bought by guessing where the champion said that it cannot tell.
    bad, its_bad = (each["wrong"] + each["unanswered"] for each in (own, its))
    return [
        Check(bad <= its_bad, f"{bad} wrong or unusable to the champion's {its_bad}"),
        Check(
            (own["right"], -own["wrong"]) >= (its["right"], -its["wrong"]),
            f"{own['right']} right and {own['wrong']} wrong to the champion's {its['right']} and {its['wrong']}",
        ),
        Check(
            own["false_alarms"] <= its["false_alarms"],
            f"{own['false_alarms']} false alarms to the champion's {its['false_alarms']}",
        ),
    ]


def _totals(scores: Scores, engine: str) -> dict[str, int]:
    own = _on_gate(scores, engine)
    if not any(score.get("questions") for score in own):
        raise _Missing(f"{engine} has no score on the gate split")
    if absent := [name for name in _COUNTS if not all(isinstance(score.get(name), int) for score in own)]:
        raise _Missing(f"{engine} has no count of {absent[0]} on the gate split")
    return {name: sum(score[name] for score in own) for name in _COUNTS}


def _on_gate(scores: Scores, engine: str) -> Scores:
    return [score for score in scores if score["engine"] == engine and score["suite"].endswith("/gate")]


def _is_real(score: Mapping[str, Any]) -> bool:
    return not score["suite"].startswith("synthetic/")
