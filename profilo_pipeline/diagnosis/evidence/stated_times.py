"""Shares of a step, out of times that a person typed."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from profilo_pipeline.diagnosis.evidence import vocabulary
from profilo_pipeline.diagnosis.evidence.model import Measurement
from profilo_pipeline.diagnosis.evidence.qualifiers import disagree
from profilo_pipeline.diagnosis.units import duration
from profilo_pipeline.profiles.schemas import PROSE, Row

# These lie within the compute, and so add nothing to a step.
_WITHIN_COMPUTE = ("recompute", "slow_attention", "elementwise")


def quote(row: Row) -> str:
    text = row["text"] or ""
    return f'"{text[:80]}"' if row["section"] == PROSE else f'"{row["label"]}: {text[:60]}"'


def kernel_shares(by_kernel: dict[str | None, list[Row]]) -> dict[str | None, float]:
    """Where several kernels are listed, each with a time."""
    times = {
        kernel: next((row["value"] for row in rows if row["unit"] == "ns"), 0)
        for kernel, rows in by_kernel.items()
        if kernel
    }
    timed = len(times) > 1 and all(time > 0 for time in times.values())
    return {kernel: time / sum(times.values()) for kernel, time in times.items()} if timed else {}


def from_times(rows: list[Row]) -> Iterator[tuple[Measurement, list[Row]]]:
    """Each measurement, with the rows behind it."""
    times: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        # Training loggers print their `…_time` fields in seconds, and without the unit.
        if row["unit"] is None and row["value"] and row["label"].endswith("_time"):
            row = row | {"unit": "ns", "value": row["value"] * 1e9}
        if row["unit"] == "it/s" and row["value"] > 0:
            times["step"].append(row | {"value": 1e9 / row["value"]})
        elif (
            row["unit"] == "ns"
            and row["value"] > 0
            and (term := vocabulary.look_up(row["label"], vocabulary.DURATIONS))
        ):
            times[term.meaning].append(row)
            if row["out_of"] and term.meaning in vocabulary.PHASES:
                times["step"].insert(0, row | {"value": row["out_of"]})
    for row in times["mean_kernel_time"][:1]:
        yield Measurement("mean_kernel_time", row["value"] / 1000, quote(row)), [row]
    if (
        times["first"]
        and times["later"]
        and (first := times["first"][0])["value"] > (later := times["later"][0])["value"]
    ):
        source = f"{quote(first)} against {quote(later)}"
        yield Measurement("warmup", 100 * (1 - later["value"] / first["value"]), source), [first, later]
    if len(ranks := [row["value"] for row in times["rank"]]) > 2:
        # Whether a rank's time includes its waiting is unstated, so the odd one out may be long or short.
        odd = max(max(ranks) - median(ranks), median(ranks) - min(ranks))
        source = f"the ranks take {duration(min(ranks))} to {duration(max(ranks))}"
        yield Measurement("rank_skew", 100 * odd / max(ranks), source), times["rank"]
    yield from _shares(times)


def _shares(times: dict[str, list[Row]]) -> Iterator[tuple[Measurement, list[Row]]]:
    def total(meaning: str) -> float:
        return sum(row["value"] for row in times[meaning])

    # A part of a step means nothing without the step, or at least its compute to hold it against.
    compute = total("compute") or total("compute_part")
    added_up = compute and compute + sum(total(part) for part in vocabulary.PHASES if part not in _WITHIN_COMPUTE)
    step = times["step"][0]["value"] if times["step"] else added_up
    # The same label twice, or two step times, is two runs in one text.
    labels = [row["label"].lower() for part in vocabulary.PHASES for row in times[part]]
    if len(set(labels)) < len(labels) or disagree([row["value"] for row in times["step"] if row["section"] != PROSE]):
        return
    whole = [*times["step"], *times["compute"], *times["compute_part"]]
    for part in vocabulary.PHASES:
        if step and times[part]:
            source = (
                f"{' + '.join(map(quote, times[part]))} of {duration(step)}, "
                f"{'the step' if times['step'] else 'all stated phases'}"
            )
            yield Measurement(part, 100 * total(part) / step, source), [*times[part], *whole]
    if times["step"]:
        yield Measurement("step_time", step / 1e6, quote(times["step"][0])), times["step"][:1]
