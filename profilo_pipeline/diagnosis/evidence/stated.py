"""Measurements out of figures that a person typed, by their unit and the meaning of their label."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from profilo_pipeline.diagnosis.evidence import vocabulary
from profilo_pipeline.diagnosis.evidence.model import Device, Measurement, Subject
from profilo_pipeline.diagnosis.evidence.resources import bandwidth, from_resources
from profilo_pipeline.diagnosis.evidence.shapes import Gemm
from profilo_pipeline.diagnosis.evidence.stated_times import from_times, quote
from profilo_pipeline.diagnosis.evidence.telemetry import clock
from profilo_pipeline.hardware.gpus import TYPICAL_GEMM_SHARE
from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.schemas import LISTED, PROSE

Row = dict[str, Any]

_SHAPE = (
    r"(\d{1,9})\s*[x×]\s*(\d{1,9})\s*[x×]\s*(\d{1,9})|(?i:M\s*=\s*(\d{1,9})\W+N\s*=\s*(\d{1,9})\W+K\s*=\s*(\d{1,9}))"
)
_PRECISIONS = {
    "fp64": r"fp64|double|dgemm",
    "fp32": r"fp32|float32|sgemm",
    "fp8": r"fp8",
    "fp16": r"fp16|half|hgemm",
    "bf16": r"bf16|bfloat16",
}
# A rate in such a text may be a link's or a disk's, which memory's ceiling says nothing about.
_NOT_MEMORY = (
    r"(?i)pcie|xgmi|fabric|\bmpi\b|[nr]ccl|all.?reduce|busbw|network|infiniband|disk|host.to|to.host|h2d"
    r"|d2h|memcpy|peer"
)


class StatedFigures:
    """`subjects` holds the measurements, and `used_lines` the lines that they came from."""

    def __init__(self, profile: Profile, device: Device) -> None:
        self._device, self._words = device, "\n".join(profile["texts"]["text"])
        self.used_lines: set[tuple[str, int]] = set()
        typed = profile["metrics"].filter(pl.col("section").is_in([LISTED, PROSE]))
        self.subjects = [
            Subject(kernel or "").add(self._measure(rows.to_dicts()))
            for (kernel,), rows in typed.partition_by("kernel", as_dict=True).items()
        ]

    def _measure(self, rows: list[Row]) -> Iterator[Measurement]:
        sizes: dict[str, Any] = {}
        for row in rows:
            measurement = self._one(row) if row["value"] is not None and row["unit"] != "ns" else None
            term = None if measurement or row["unit"] == "ns" else vocabulary.look_up(row["label"], vocabulary.SIZES)
            if term and term.meaning == "gemm":
                measurement = _stated_gemm(row)
            elif term and row["value"] is not None and (row["unit"] in (None, "B") or term.meaning == "spills"):
                sizes.setdefault(term.meaning, row["value"])
                self._use(row)
            if measurement:
                self._use(row)
                yield replace(measurement, rough=measurement.rough or row["section"] == PROSE)
        for measurement, sources in from_times(rows):
            self._use(*sources)
            yield replace(measurement, rough=any(row["section"] == PROSE for row in sources))
        if batch := sizes.get("batch"):
            yield Measurement("batch", batch, "as stated", rough=True)
        if workgroups := sizes.get("workgroups"):
            sizes.setdefault("grid_size", workgroups * sizes.setdefault("workgroup_size", 256))
        yield from from_resources(sizes, self._device)

    def _use(self, *rows: Row) -> None:
        # A sentence says more than its figure, so the model still gets it.
        self.used_lines |= {(row["source"], row["line"]) for row in rows if row["section"] == LISTED}

    def _one(self, row: Row) -> Measurement | None:
        term, gpu = vocabulary.look_up(row["label"], vocabulary.PERCENTAGES), self._device.gpu
        if term and (percent := _as_percentage(row)) is not None:
            percent = 100 - percent if term.inverted else percent
            if term.meaning == "model_flops":
                percent = min(100, percent / TYPICAL_GEMM_SHARE) if percent <= 100 else percent
            return Measurement(term.meaning, percent, quote(row), rough=term.meaning == "slow_attention")
        meaning = term.meaning if term else None
        if (
            row["unit"] == "GB/s"
            and gpu
            and (meaning == "bandwidth" or not term)
            and not re.search(_NOT_MEMORY, self._words)
        ):
            return bandwidth(row["value"], gpu, quote(row))
        if row["unit"] == "B" and gpu and meaning == "memory_used":
            return Measurement(
                meaning, 100 * row["value"] / 2**30 / gpu.memory_gb, f"{quote(row)} of {gpu.memory_gb} GiB"
            )
        if (
            row["unit"] == "MHz"
            and row["value"] > 0
            and not re.search(r"(?i)mem|mclk|fclk|max|peak|cpu|expect|should", row["label"])
        ):
            return clock(row["value"], gpu.peak_mhz if gpu else None, quote(row))
        if row["unit"] == "W" and gpu and gpu.watts and not re.search(r"(?i)cap|limit|tdp", row["label"]):
            return Measurement("power", min(100, 100 * row["value"] / gpu.watts), f"{quote(row)} of {gpu.watts:.0f} W")
        if row["unit"] is None and re.search(r"(?i)\btemp(erature)?\b|junction", row["label"]) and row["value"] > 20:
            return Measurement("temperature", row["value"], quote(row))
        return self._flop_rate(row) if row["unit"] == "TFLOP/s" else None

    def _flop_rate(self, row: Row) -> Measurement | None:
        """Only with one GPU and one precision in the text, and no word that makes the figure a target."""
        named = [dtype for dtype, pattern in _PRECISIONS.items() if re.search(pattern, self._words, re.IGNORECASE)]
        ceiling = self._device.gpu.gemm_ceiling_tflops(named[0]) if self._device.gpu and len(named) == 1 else None
        if not ceiling or not row["value"] > 0 or re.search(r"(?i)peak|expect|spec|advertis|theoret", row["label"]):
            return None
        if row["value"] > self._device.gpu.peak_tflops[named[0]]:  # type: ignore[union-attr]
            return None
        is_gemm = re.search(r"(?i)gemm|matmul|blas|linear", self._words)
        source = f"{quote(row)} against an achievable {ceiling:.0f} TFLOP/s in {named[0]}"
        percent = min(100, 100 * row["value"] / ceiling)
        return Measurement(
            "gemm_efficiency" if is_gemm else "model_flops", percent, source, 100, headroom=100 / percent
        )


def _as_percentage(row: Row) -> float | None:
    if row["unit"] == "%":
        return row["value"]
    if row["out_of"]:
        return 100 * row["value"] / row["out_of"]
    in_brackets = re.search(r"\(\s*(\d+(?:\.\d+)?)\s*%", row["text"]) if row["section"] == LISTED else None
    return float(in_brackets[1]) if in_brackets else None


def _stated_gemm(row: Row) -> Measurement | None:
    shape = re.search(_SHAPE, row["text"] or "")
    if not shape:
        return None
    m, n, k = (int(size) for size in shape.groups() if size)
    # The layout and the type are unstated: any dimension may be a row, and GEMMs are mostly 16-bit.
    padding = Gemm(m, n, k, "bf16", row_lengths="mnk").padding
    advice = f"pad {padding}" if padding else ""
    return Measurement(
        "misaligned_gemm", 100 * bool(padding), quote(row), where=f"GEMM {m}×{n}×{k}", advice=advice, rough=True
    )
