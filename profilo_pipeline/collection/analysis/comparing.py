"""Runs against each other: as the load grows, and over time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean, stdev

from profilo_pipeline.collection.analysis.intervals import half_width, of_change
from profilo_pipeline.collection.analysis.results import Result
from profilo_pipeline.profiles.schemas import Row

Measured = Sequence[tuple[Result, Row]]

# The verdict on a change whose direction is unknown.
UNORDERED = "differs"

# The first of each group that both runs have is compared.
_COMPARED = (
    ("latency_s", "output_tokens_per_s", "total_tokens_per_s", "requests_per_s"),
    ("median_ttft_ms",),
    ("median_tpot_ms",),
)


def scaling(measured: Measured) -> Iterator[Row]:
    """Throughput at each load, against the lowest. Repeats are averaged, and the interval is then between them."""
    by_series = defaultdict(list)
    for _, run in measured:
        if run["load"] and not run["failed"] and (run["output_tokens_per_s"] or run["total_tokens_per_s"]):
            by_series[run["series"], run["load_name"]].append(run)
    for (series, load_name), runs in by_series.items():
        counts = "output" if all(run["output_tokens_per_s"] for run in runs) else "total"
        rate, lowest = f"{counts}_tokens_per_s", None
        for load in sorted({run["load"] for run in runs if run[rate]}):
            repeats = [run for run in runs if run["load"] == load and run[rate]]
            mean = fmean(rates := [run[rate] for run in repeats])
            low, high = repeats[0].get(f"{rate}_low"), repeats[0].get(f"{rate}_high")
            if len(rates) > 1:
                half = half_width(stdev(rates), len(rates))
                low, high = max(0, mean - half), mean + half
            lowest = lowest or (load, mean)
            yield {
                "series": series,
                "load_name": load_name,
                "load": load,
                "counts": counts,
                "runs": len(rates),
                "tokens_per_s": mean,
                "low": low,
                "high": high,
                "speedup": mean / lowest[1],
                "efficiency": mean / lowest[1] / (load / lowest[0]),
            }


def changes(measured: Measured, threshold_pct: float) -> Iterator[Row]:
    """Each run against the one before it. Runs that do not name their model and load may be of anything."""
    by_workload = defaultdict(list)
    for result, run in measured:
        if "model" in result.parameters and run["load"] and not run["failed"]:
            by_workload[run["workload"]].append((result, run))
    for workload, runs in by_workload.items():
        for (old, before), (new, after) in pairwise(runs):
            if not _like_work(old, new):
                continue
            for group in _COMPARED:
                if metric := next((each for each in group if before.get(each) and after.get(each)), None):
                    interval = of_change(old.latencies, new.latencies) if metric == "latency_s" else None
                    low, high = (100 * interval[0], 100 * interval[1]) if interval else (None, None)
                    change = 100 * (after[metric] / before[metric] - 1)
                    yield {
                        "workload": workload,
                        "before": old.name,
                        "after": new.name,
                        "metric": metric,
                        "before_value": before[metric],
                        "after_value": after[metric],
                        "change_pct": change,
                        "low_pct": low,
                        "high_pct": high,
                        "verdict": _verdict(metric, change, interval, threshold_pct, new.is_known_to_follow(old)),
                    }


def _like_work(one: Result, other: Result) -> bool:
    """Equal parameters can hide another dataset."""
    counts = (
        {"total_input_tokens", "total_output_tokens", "total_num_tokens"} & one.figures.keys() & other.figures.keys()
    )
    return all(math.isclose(one.figures[count], other.figures[count], rel_tol=0.1) for count in counts)


def _verdict(
    metric: str, change_pct: float, interval: tuple[float, float] | None, threshold_pct: float, ordered: bool
) -> str:
    if abs(change_pct) <= threshold_pct:
        return "unchanged"
    if interval and interval[0] <= 0 <= interval[1]:
        return "within noise"
    if not ordered:
        return UNORDERED
    return "improvement" if (change_pct > 0) == metric.endswith("_per_s") else "regression"
