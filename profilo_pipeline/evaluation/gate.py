"""Which adapter, if any, may become champion. Only the gate split has a say."""

from collections.abc import Sequence
from dataclasses import dataclass

from profilo_pipeline.errors import ProfiloError
from profilo_pipeline.evaluation.scores import Score


@dataclass(frozen=True)
class Decision:
    winner: str | None
    reason: str


def decide(scores: Sequence[Score], candidates: Sequence[str]) -> Decision:
    """The most right answers win, then the fewest wrong ones, then the later stage of training."""
    results = {engine: _on_gate(scores, engine) for engine in ("base", *candidates)}
    best = max(reversed(candidates), key=lambda engine: (results[engine][0], -results[engine][1]))
    tally = ", ".join(f"{engine} {right} of {asked}" for engine, (right, _, asked) in results.items())
    if results[best][0] > results["base"][0]:
        return Decision(best, f"{best} beats the base model on the gate split (right: {tally})")
    return Decision(None, f"no adapter beats the base model on the gate split (right: {tally})")


def _on_gate(scores: Sequence[Score], engine: str) -> tuple[int, int, int]:
    own = [
        each for each in scores if each["engine"] == engine and each["suite"] in ("synthetic/gate", "collected/gate")
    ]
    if not own:
        raise ProfiloError(f"{engine} has no score on the gate split; materialize benchmark_scores again")
    return (
        sum(each["right"] for each in own),
        sum(each["wrong"] for each in own),
        sum(each["questions"] for each in own),
    )
