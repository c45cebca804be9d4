"""What the framework's operators say: the precision, shapes and speed of GEMMs, and recomputed forward passes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from profilo_pipeline.diagnosis.evidence import gemm_shapes
from profilo_pipeline.diagnosis.evidence.gemm_shapes import Gemm
from profilo_pipeline.diagnosis.evidence.kernel_kinds import COLLECTIVE, FP32_MATH, TF32_MATH, matches, short_name
from profilo_pipeline.diagnosis.evidence.launches import inside, launched_kernels
from profilo_pipeline.diagnosis.evidence.model import Measurement
from profilo_pipeline.diagnosis.evidence.timeline import TimeUse
from profilo_pipeline.diagnosis.units import duration
from profilo_pipeline.hardware.gpus import Gpu
from profilo_pipeline.profiles.profile import Profile

# A misaligned GEMM that runs this near its ceiling has lost nothing to its shape.
FAST_ENOUGH = 0.7

_BACKWARD_NODE = r"^autograd::engine::evaluate_function"
# No derivative formula calls these, so inside a backward node they mean that a forward pass ran again.
_FORWARD_ONLY = r"^aten::(linear|conv[123]d|(layer|batch|rms|group)_norm|scaled_dot_product_attention|embedding)$"
_SHAPE = ("operator_name", "input_dims", "input_types", "input_strides")


@dataclass(frozen=True)
class _TimedGemm:
    gemm: Gemm
    time_ns: int
    fastest_ns: float | None

    @property
    def is_slowed_by_shape(self) -> bool:
        return bool(self.gemm.padding) and (self.fastest_ns or 0) < FAST_ENOUGH * self.time_ns


def from_operators(profile: Profile, gpu: Gpu | None, time: TimeUse) -> Iterator[Measurement]:
    kernels = launched_kernels(profile)
    kernels = kernels.filter(~matches(kernels["name"], COLLECTIVE))
    # A trace begins with kernels that were launched before it did. Their operators are unknown, not absent.
    if kernels["at_ns"].count() >= len(kernels) / 2:
        kernels = kernels.drop_nulls("at_ns")
        time = replace(time, compute_ns=int(kernels["duration_ns"].sum()))
    operators = profile["operators"]
    products = operators.filter(pl.col("name").is_in(gemm_shapes.OPERATORS)).rename({"name": "operator_name"})
    in_gemms = inside(kernels, products, *_SHAPE)
    yield from _fp32(in_gemms, time)
    yield from _gemms(_timed_gemms(in_gemms, gpu), time)
    yield from _recompute(kernels, operators, time)


def _share(metric: str, time_ns: int, time: TimeUse, what: str, **more: str) -> Measurement:
    source = f"{duration(time_ns)} of {duration(time.compute_ns)} compute time {what}"
    return Measurement(metric, 100 * time.share_of(time_ns), source, None, **more)


def _fp32(kernels: pl.DataFrame, time: TimeUse) -> Iterator[Measurement]:
    typed = matches(kernels["input_types"], r'^\["float"').fill_null(False)
    fp32 = kernels.filter((typed | matches(kernels["name"], FP32_MATH)) & ~matches(kernels["name"], TF32_MATH))
    if len(fp32):
        slowest = fp32.group_by("name").agg(pl.col("duration_ns").sum()).sort("duration_ns", "name")["name"][-1]
        spent = int(fp32["duration_ns"].sum())
        yield _share("fp32_share", spent, time, "in FP32 GEMMs and convolutions", where=short_name(slowest))


def _timed_gemms(kernels: pl.DataFrame, gpu: Gpu | None) -> list[_TimedGemm]:
    shapes = kernels.drop_nulls("operator").group_by(_SHAPE, maintain_order=True)
    timed = []
    for *shape, calls, time_ns in shapes.agg(pl.col("operator").n_unique(), pl.col("duration_ns").sum()).rows():
        if time_ns and (gemm := Gemm.of_operator(*shape)):
            fastest = gemm.fastest_ns(gpu) if gpu else None
            timed.append(_TimedGemm(gemm, time_ns, fastest and min(fastest * calls, time_ns)))
    return sorted(timed, key=lambda each: -each.time_ns)


def _gemms(gemms: list[_TimedGemm], time: TimeUse) -> Iterator[Measurement]:
    if not gemms:
        return
    spent = sum(each.time_ns for each in gemms)
    yield _share("gemm_share", spent, time, "in GEMMs")
    if all(each.fastest_ns for each in gemms):
        fastest = sum(each.fastest_ns or 0 for each in gemms)
        source = f"{duration(spent)} in GEMMs, against {duration(fastest)} at the achievable ceilings"
        yield Measurement("gemm_efficiency", 100 * fastest / spent, source, 100, where=str(gemms[0].gemm))
    if misaligned := [each for each in gemms if each.is_slowed_by_shape]:
        worst, spent = misaligned[0].gemm, sum(each.time_ns for each in misaligned)
        what = "in GEMMs whose rows are not 16-byte aligned"
        yield _share("misaligned_gemm", spent, time, what, where=str(worst), advice=f"pad {worst.padding}")


def _recompute(kernels: pl.DataFrame, operators: pl.DataFrame, time: TimeUse) -> Iterator[Measurement]:
    nodes = operators.filter(matches(operators["name"], _BACKWARD_NODE))
    if nodes.is_empty():
        return
    recorded = operators.filter(matches(operators["name"], "^aten::"), pl.col("sequence_number").is_not_null())
    in_backward = inside(recorded.with_columns(at_ns="start_ns"), nodes).drop_nulls("operator")
    in_backward = in_backward.with_columns(forward=matches(in_backward["name"], _FORWARD_ONLY))
    replayed = in_backward.filter(pl.col("forward").any().over("operator"))
    if spent := int(inside(kernels, replayed).drop_nulls("operator")["duration_ns"].sum()):
        yield _share("recompute", spent, time, "in forward operators that ran again during backward")
