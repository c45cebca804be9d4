"""Each distinct operator and shape in a trace, with the GPU time that its kernels took."""

from dataclasses import dataclass

import polars as pl

from profilo_pipeline.diagnosis.evidence import shapes
from profilo_pipeline.diagnosis.evidence.launches import inside
from profilo_pipeline.diagnosis.evidence.shapes import Work
from profilo_pipeline.hardware.gpus import Gpu

_SHAPE = ("operator_name", "input_dims", "input_types", "input_strides", "input_values")


@dataclass(frozen=True)
class TimedWork:
    work: Work
    kernel: str  # the one that took longest
    calls: int
    time_ns: int
    fastest_ns: float | None  # for all the calls; None without a ceiling

    @property
    def efficiency(self) -> float | None:
        return self.fastest_ns and self.fastest_ns / self.time_ns

    @property
    def each_ns(self) -> float:
        return self.time_ns / self.calls

    @property
    def tflops(self) -> float:
        return self.work.flops / self.each_ns / 1000


def timed_work(kernels: pl.DataFrame, operators: pl.DataFrame, gpu: Gpu | None) -> list[TimedWork]:
    """The most time first."""
    rated = operators.filter(pl.col("name").is_in(shapes.OPERATORS)).rename({"name": "operator_name"})
    if not rated["input_dims"].count():
        return []
    time = pl.col("duration_ns")
    launched = inside(kernels, rated, *_SHAPE).drop_nulls("operator").group_by(_SHAPE, maintain_order=True)
    timed = []
    for *shape, kernel, calls, time_ns in launched.agg(
        pl.col("name").get(time.arg_max()), pl.col("operator").n_unique(), time.sum()
    ).rows():
        if time_ns and (work := shapes.work_of(*shape)):
            fastest = work.fastest_ns(gpu)
            timed.append(TimedWork(work, kernel, calls, time_ns, fastest and min(fastest * calls, time_ns)))
    return sorted(timed, key=lambda each: -each.time_ns)
