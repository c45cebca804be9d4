"""The kernels that take the most time, each with all that was measured of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from profilo_pipeline.diagnosis.evidence import kernel_kinds as kinds
from profilo_pipeline.diagnosis.evidence import tool_reports
from profilo_pipeline.diagnosis.evidence.counters import Counters
from profilo_pipeline.diagnosis.evidence.model import Device, Measurement, Subject
from profilo_pipeline.diagnosis.evidence.resources import bandwidth, from_resources
from profilo_pipeline.diagnosis.evidence.time_use import TimeUse
from profilo_pipeline.diagnosis.evidence.timed_work import TimedWork
from profilo_pipeline.diagnosis.report import RooflinePoint
from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.schemas import LISTED, PROSE

MOST_KERNELS, MOST_UNTIMED_KERNELS = 3, 200
SMALLEST_SHARE = 0.1
# A shorter kernel spends its life ramping up. Its rates can show that it is fast, but not that it is slow.
SHORTEST_RATED_NS = 20_000
_RATES = {"bandwidth", "memory_busy", "compute_busy", "matrix_busy", "occupancy", "grid_fill", "refetch"}
# Fused attention and library kernels trade occupancy for registers and LDS on purpose.
_CHOSEN = {"vgprs", "scratch", "lds_size", "lds_stalls", "register_stalls", "occupancy"}
_OF_ITS_CODE = {"active_lanes", "l1_hit", "refetch", "lds_conflicts", "conflicts_per_access", "spills"}


def _beyond_the_user(kernel: str) -> set[str]:
    if re.search(kinds.LIBRARY, kernel):
        # A GEMM's grid follows from its shape, which is the user's.
        return _CHOSEN | _OF_ITS_CODE | (set() if "Cijk_" in kernel else {"grid_fill"})
    return _CHOSEN if re.search(kinds.FUSED_ATTENTION, kernel) else set()


def _call_ns(kernel: Mapping[str, Any]) -> float:
    return (kernel.get("duration_ns") or 0) / (kernel.get("calls") or 1)


def _on_roofline(kernel: Subject, counters: Counters) -> Iterator[RooflinePoint]:
    flops, moved = counters.flops(), counters.read_bytes() + counters.written_bytes()
    if flops and moved > 0 and kernel.call_ns:
        name, dtype, total = kinds.short_name(kernel.kernel), max(flops, key=flops.__getitem__), sum(flops.values())
        yield RooflinePoint(name, dtype, total / moved, total / kernel.call_ns / 1000, kernel.share or 0)


class Kernels:
    def __init__(self, profile: Profile, device: Device, time: TimeUse, timed: Sequence[TimedWork]) -> None:
        self._profile, self._device, self._timed = profile, device, timed
        self.roofline: list[RooflinePoint] = []
        self.subjects: list[Subject] = []
        reports = self._reports()
        totals = kinds.kernel_totals(time.compute if len(time.compute) else profile["kernels"])
        own = totals.filter(~kinds.matches(totals["name"], f"{kinds.RUNTIME}|{kinds.COLLECTIVE}|{kinds.SET_UP}"))
        for kernel in own.head(MOST_KERNELS).to_dicts():
            share = time.share_of(kernel["duration_ns"]) if kernel["duration_ns"] else None
            if share is None or share >= SMALLEST_SHARE or not self.subjects:
                # A report that names no kernel is an average over them, which the slowest dominates.
                report = reports.get(kernel["name"]) or reports.pop(None, [])
                subject, counters = Subject(kernel["name"], share, _call_ns(kernel)), self._counters(kernel)
                self.subjects.append(subject.add(self._measure(kernel, report, counters)))
                self.roofline += _on_roofline(subject, counters) if counters else ()
        if own.is_empty():
            for name, report in list(reports.items())[:MOST_UNTIMED_KERNELS]:
                self.subjects.append(Subject(name or "").add(self._measure({"name": name or ""}, report, None)))

    def _reports(self) -> dict[str | None, list[dict[str, Any]]]:
        if not tool_reports.FORMATS.intersection(self._profile.formats):
            return {}
        rows = self._profile["metrics"].filter(
            ~pl.col("section").is_in([LISTED, PROSE, "System Info"]).fill_null(False)
        )
        return {
            kernel: part.to_dicts()
            for (kernel,), part in rows.drop_nulls("label").partition_by("kernel", as_dict=True).items()
        }

    def _measure(
        self, kernel: Mapping[str, Any], report: list[dict[str, Any]], counters: Counters | None
    ) -> Iterator[Measurement]:
        name, each_ns = kernel["name"], _call_ns(kernel)
        stated = {
            column: value for column, value in kernel.items() if value is not None
        } | tool_reports.stated_resources(report)
        measured = [
            *(counters.measurements() if counters else ()),
            *tool_reports.from_report(report, self._device),
            *self._from_shapes(name),
            *from_resources(stated, self._device),
        ]
        left_out, short = _beyond_the_user(name), 0 < each_ns < SHORTEST_RATED_NS
        for measurement in measured:
            untimed = "calls" in kernel and not each_ns and measurement.metric == "grid_fill"
            unfair = untimed or (short and measurement.metric in _RATES and not measurement.is_good)
            if not unfair and measurement.metric not in left_out:
                yield replace(measurement, rough=True) if short else measurement

    def _counters(self, kernel: Mapping[str, Any]) -> Counters | None:
        if "counters" not in self._profile.tables:
            return None
        rows = self._profile["counters"].filter(pl.col("kernel") == kernel["name"])
        return Counters(rows, self._device, _call_ns(kernel))

    def _from_shapes(self, name: str) -> Iterator[Measurement]:
        own = [each for each in self._timed if each.kernel == name and each.work.kind == "pointwise"]
        if own and (gpu := self._device.gpu):
            gbs = sum(each.work.bytes * each.calls for each in own) / sum(each.time_ns for each in own)
            # Tensors that fit the cache move faster than memory could.
            measured = bandwidth(min(gbs, gpu.peak_gbs), gpu, f"the operands of {own[0].work.title} / time")
            yield replace(measured, where=own[0].work.title)
