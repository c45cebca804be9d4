"""Two runs side by side: what got faster or slower, which findings went away, and whether their gain arrived."""

import re
from dataclasses import dataclass
from statistics import median

import msgspec
import polars as pl

from profilo_pipeline.diagnosis.catalogue import HEALTHY, INSUFFICIENT
from profilo_pipeline.diagnosis.evidence.gather import gather
from profilo_pipeline.diagnosis.evidence.kernel_kinds import RUNTIME, kernel_totals, short_name
from profilo_pipeline.diagnosis.evidence.model import Evidence
from profilo_pipeline.diagnosis.report import Finding, Speedup, TimePart
from profilo_pipeline.diagnosis.rules.ranking import apply_rules
from profilo_pipeline.profiles.profile import Profile

MOST_KERNELS = 20
# Whether more of it is better. Other figures of a benchmark are counts and percentiles.
_HEADLINES = {"avg_latency": False, "output_throughput": True, "total_token_throughput": True, "busbw": True}


class KernelChange(msgspec.Struct, frozen=True):
    name: str
    calls_before: int | None
    calls_after: int | None
    before_ns: int | None  # in all; None where the kernel did not run
    after_ns: int | None
    speedup: float | None  # of one call


class FindingChange(msgspec.Struct, frozen=True):
    bottleneck: str
    where: str
    status: str  # gone, remains or new
    predicted: Speedup | None
    measured: float | None  # in the prediction's scope
    within_range: bool | None


class Comparison(msgspec.Struct, frozen=True):
    speedup: float | None  # over 1 if AFTER is faster; None if the two have no timing in common
    basis: str
    kernels: list[KernelChange]
    findings: list[FindingChange]
    warnings: list[str]
    breakdown_before: list[TimePart]
    breakdown_after: list[TimePart]


@dataclass(frozen=True)
class _Side:
    profile: Profile
    evidence: Evidence
    findings: list[Finding]

    @classmethod
    def of(cls, profile: Profile, gpu: str | None) -> "_Side":
        evidence = gather(profile, gpu)
        return cls(
            profile,
            evidence,
            [each for each in apply_rules(evidence) if each.bottleneck not in (HEALTHY, INSUFFICIENT)],
        )

    def costs(self) -> dict[str, float]:
        """Ways to say how long it took, the most telling first."""
        run = self.evidence.subjects[0]
        costs: dict[str, float] = {}
        for name, parameters, metric, value in (
            self.profile["benchmarks"].select("name", "parameters", "metric", "value").reverse().rows()
        ):
            if metric in _HEADLINES and value:
                costs.setdefault(f"{metric} of {name} {parameters}", 1 / value if _HEADLINES[metric] else value)
        if "step_time" in run:
            costs["the time of a step"] = run["step_time"].value
        if self.evidence.wall_ns and self.evidence.steps:
            costs["the GPU's wall time for a step, warm-up apart"] = self.evidence.wall_ns / self.evidence.steps
        if self.evidence.wall_ns:
            costs["the GPU's wall time"] = self.evidence.wall_ns
        if spent := self.profile["kernels"]["duration_ns"].sum():
            costs["the total kernel time"] = float(spent)
        return costs


def compare_profiles(before: Profile, after: Profile, gpu: str | None = None) -> Comparison:
    old, new = _Side.of(before, gpu), _Side.of(after, gpu)
    kernels = _matched(before, after)
    old_costs, new_costs = old.costs(), new.costs()
    basis = next((basis for basis in old_costs if new_costs.get(basis)), "")
    speedup = old_costs[basis] / new_costs[basis] if basis else None
    warnings = [*before.warnings, *after.warnings]
    matched = [each for each in kernels if each.speedup and not re.search(RUNTIME, each.name)]
    if len(kernels) > 10 and sum(each.before_ns or 0 for each in matched) < 0.2 * int(
        before["kernels"]["duration_ns"].sum()
    ):
        warnings.append(
            "the two runs share few kernels: either the change replaced them, or these are different programs"
        )
    repeats = [each.calls_after / each.calls_before for each in matched if each.calls_before and each.calls_after]
    if (
        speedup
        and basis in ("the GPU's wall time", "the total kernel time")
        and repeats
        and abs(median(repeats) - 1) > 0.1
    ):
        warnings.append(
            f"AFTER launches its kernels {median(repeats):.2g} times as often; if it ran another "
            "number of iterations, the totals do not compare"
        )
    if old.evidence.gpu and new.evidence.gpu and old.evidence.gpu != new.evidence.gpu:
        warnings.append(f"BEFORE ran on {old.evidence.gpu.name} and AFTER on {new.evidence.gpu.name}")
    stays, was = ({each.bottleneck for each in side.findings} for side in (new, old))
    findings = [
        _change(each, "remains" if each.bottleneck in stays else "gone", speedup, kernels) for each in old.findings
    ]
    findings += [
        FindingChange(each.bottleneck, each.where, "new", each.speedup, None, None)
        for each in new.findings
        if each.bottleneck not in was
    ]
    return Comparison(
        speedup and round(speedup, 4),
        basis.partition(" {")[0],
        kernels[:MOST_KERNELS],
        findings,
        warnings,
        old.evidence.breakdown,
        new.evidence.breakdown,
    )


def _matched(before: Profile, after: Profile) -> list[KernelChange]:
    """By whole name, and what is left by function, where that is one on each side. The largest change first."""
    old, new = (
        {
            short_name(name, 10**6): (calls, time)
            for name, calls, time in kernel_totals(side["kernels"]).select("name", "calls", "duration_ns").rows()
        }
        for side in (before, after)
    )
    left = pl.DataFrame(
        [(name, re.split(r"<|_MT\d", name)[0], name in old) for name in old.keys() ^ new.keys()],
        schema={"name": pl.String, "function": pl.String, "is_old": pl.Boolean},
        orient="row",
    )
    for (_,), names in left.sort("is_old").partition_by("function", as_dict=True).items():
        if names["is_old"].to_list() == [False, True]:
            new[names["name"][1]] = new.pop(names["name"][0])
    changes = []
    for name in old | new:
        (old_calls, old_ns), (new_calls, new_ns) = old.get(name, (None, None)), new.get(name, (None, None))
        each = round(old_ns / (old_calls or 1) / (new_ns / (new_calls or 1)), 4) if old_ns and new_ns else None
        changes.append(KernelChange(name, old_calls, new_calls, old_ns, new_ns, each))
    return sorted(changes, key=lambda change: -abs((change.before_ns or 0) - (change.after_ns or 0)))


def _change(found: Finding, status: str, overall: float | None, kernels: list[KernelChange]) -> FindingChange:
    predicted, measured = found.speedup, overall
    if predicted and predicted.scope == "kernel":
        own = (each.speedup for each in kernels if short_name(each.name) == found.where)
        measured = next(own, overall if len(kernels) <= 2 else None)
    within = predicted.low <= measured <= predicted.high if predicted and measured and status == "gone" else None
    return FindingChange(found.bottleneck, found.where, status, predicted, measured and round(measured, 2), within)
