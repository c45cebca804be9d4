"""Measurements out of figures that a text states."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from profilo_pipeline.diagnosis.evidence import kernels, vocabulary
from profilo_pipeline.diagnosis.evidence.gemm_shapes import Gemm
from profilo_pipeline.diagnosis.evidence.model import Measurement, Subject
from profilo_pipeline.diagnosis.units import duration
from profilo_pipeline.hardware.gpus import Gpu
from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.schemas import LISTED, PROSE

Row = dict[str, Any]

_SHAPE = re.compile(r"(\d+)\s*[x×]\s*(\d+)\s*[x×]\s*(\d+)|(?i:M\s*=\s*(\d+)\W+N\s*=\s*(\d+)\W+K\s*=\s*(\d+))")
_OTHER_SHARES = ("loader_wait", "transfers", "collectives", "recompute", "launch_gaps")


class StatedFigures:
    """`subjects` holds the measurements, and `used_lines` the lines that they came from."""

    def __init__(self, profile: Profile, gpu: Gpu | None) -> None:
        self._gpu = gpu
        self.used_lines: set[tuple[str, int]] = set()
        self.subjects: list[Subject] = []
        for (kernel,), rows in (
            profile["metrics"]
            .filter(pl.col("section").is_in([LISTED, PROSE]))
            .partition_by("kernel", as_dict=True)
            .items()
        ):
            subject = Subject(kernel or "")
            for measurement in self._measure(rows.to_dicts()):
                subject.add(measurement)
            self.subjects.append(subject)

    def _measure(self, rows: list[Row]) -> Iterator[Measurement]:
        times: dict[str, list[Row]] = {}
        for row in rows:
            if row["unit"] == "ns":
                if term := vocabulary.look_up(row["label"], vocabulary.DURATIONS):
                    times.setdefault(term.meaning, []).append(row)
            elif measurement := self._percentage(row) or self._other(row, rows):
                self._use(row)
                yield measurement
        yield from self._from_times(times)

    def _use(self, *rows: Row) -> None:
        self.used_lines |= {(row["source"], row["line"]) for row in rows}

    def _percentage(self, row: Row) -> Measurement | None:
        term = vocabulary.look_up(row["label"], vocabulary.PERCENTAGES)
        if not term or row["value"] is None:
            return None
        in_brackets = re.search(r"\(\s*(\d+(?:\.\d+)?)\s*%", row["text"] or "")
        if row["unit"] == "%":
            percent = row["value"]
        elif row["out_of"]:
            percent = 100 * row["value"] / row["out_of"]
        elif in_brackets:
            percent = float(in_brackets[1])
        elif term.meaning == "bandwidth" and row["unit"] == "GB/s" and self._gpu:
            return kernels.bandwidth(row["value"], self._gpu, _quote(row))
        else:
            return None
        return Measurement(term.meaning, 100 - percent if term.inverted else percent, _quote(row))

    def _other(self, row: Row, rows: list[Row]) -> Measurement | None:
        term = vocabulary.look_up(row["label"], vocabulary.OTHERS)
        if term and term.meaning == "gemm":
            return _stated_gemm(row)
        if not term or row["value"] is None or (row["unit"] == "%" and term.meaning != "spills"):
            return None
        if term.meaning == "vgprs":
            agprs = (other["value"] for other in rows if re.search(r"(?i)agpr|accum", other["label"]))
            return kernels.registers(int(row["value"]), int(next(agprs, 0) or 0), _quote(row))
        return None if term.meaning == "agprs" else Measurement(term.meaning, row["value"], _quote(row))

    def _from_times(self, times: dict[str, list[Row]]) -> Iterator[Measurement]:
        def total(meaning: str) -> float:
            return sum(row["value"] for row in times.get(meaning, ()))

        for row in times.get("mean_kernel_time", ()):
            self._use(row)
            yield Measurement("mean_kernel_time", row["value"] / 1000, _quote(row))
        # A part of a step means nothing without the step, or at least its compute to hold it against.
        compute = total("compute") or total("compute_part")
        added_up = compute and compute + sum(total(part) for part in _OTHER_SHARES if part != "recompute")
        step = times["step"][0]["value"] if "step" in times else added_up
        for part in _OTHER_SHARES:
            if step and part in times:
                self._use(
                    *times[part], *(row for key in ("step", "compute", "compute_part") for row in times.get(key, ()))
                )
                whole = "the stated step" if "step" in times else "all stated phases"
                source = f"{' + '.join(map(_quote, times[part]))} of {duration(step)}, {whole}"
                yield Measurement(part, 100 * total(part) / step, source)


def _stated_gemm(row: Row) -> Measurement | None:
    shape = _SHAPE.search(row["text"] or "")
    if not shape:
        return None
    m, n, k = (int(size) for size in shape.groups() if size)
    # The layout and the type are unstated: any dimension may be a row, and GEMMs are mostly 16-bit.
    gemm = Gemm(m, n, k, "bf16", row_lengths="mnk")
    advice = f"pad {gemm.padding}" if gemm.padding else ""
    return Measurement("misaligned_gemm", 100 * bool(advice), _quote(row), where=f"GEMM {m}×{n}×{k}", advice=advice)


def _quote(row: Row) -> str:
    return f'"{row["label"]}: {(row["text"] or "")[:60]}"'
