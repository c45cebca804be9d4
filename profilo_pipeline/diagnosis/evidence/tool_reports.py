"""Figures that rocprof-compute or the compiler has already worked out for a kernel."""

import re
from collections.abc import Iterator, Sequence

from profilo_pipeline.diagnosis.evidence.model import Device, Measurement
from profilo_pipeline.diagnosis.evidence.resources import bandwidth
from profilo_pipeline.profiles.schemas import Row

FORMATS = {"rocprof-compute", "rocprof-compute-text", "compiler-remarks"}

# By label and then by section, because metric numbers move between releases and caches share their labels.
_PERCENTAGES = (
    (r"wave(front)? occupancy", "", "occupancy"),
    (r"valu util(ization)?", "", "compute_busy"),
    (r"mfma util(ization)?", "", "matrix_busy"),
    (r"valu active threads.*", "", "active_lanes"),
    (r"(vl1d|vector l1d) cache hit rate", "", "l1_hit"),
    (r"hit rate|cache hit( rate)?", "vector l1", "l1_hit"),
    (r"l2 cache hit rate", "", "l2_hit"),
    (r"hit rate|cache hit", "^l2 cache", "l2_hit"),
    (r"insufficient cu lds", "", "lds_stalls"),
    (r"insufficient simd vgprs", "", "register_stalls"),
)
_RESOURCES = {
    r"grid size": "grid_size",
    r"workgroup size": "workgroup_size",
    r"vgprs": "vgprs",
    r"agprs": "agprs",
    r"(total)?sgprs": "sgprs",
    r"vgprs spill": "spills",
    r"lds (allocation|size.*)": "lds_bytes",
    r"scratch ?(allocation|size.*)": "scratch_bytes",
}


def _find(rows: Sequence[Row], label: str, section: str = "") -> Row | None:
    fitting = (row for row in rows if re.fullmatch(label, row["label"].lower()) and row["value"] is not None)
    return next((row for row in fitting if re.search(section, (row["section"] or "").lower())), None)


def _quote(row: Row) -> str:
    return f'"{row["label"]}" {row["value"]:,.4g}' + (f" of {row['out_of']:,.4g}" if row["out_of"] else "")


def stated_resources(rows: Sequence[Row]) -> dict[str, float]:
    return {name: row["value"] for label, name in _RESOURCES.items() if (row := _find(rows, label))}


def from_report(rows: Sequence[Row], device: Device) -> Iterator[Measurement]:
    for label, section, metric in _PERCENTAGES:
        row = _find([row for row in rows if row["unit"] == "%" or row["out_of"]], label, section)
        # No matrix instructions is no fault, and an unsupported counter reads zero.
        if row and (row["value"] or metric in ("l1_hit", "lds_stalls", "register_stalls")):
            yield Measurement(
                metric, row["value"] if row["unit"] == "%" else 100 * row["value"] / row["out_of"], _quote(row)
            )
        elif not row and metric.endswith("stalls") and (count := _find(rows, label)):
            # Omniperf 1.x counts the cycles instead. That tells which limit bites most, but not how hard.
            largest = max(row["value"] or 0 for row in rows if row["label"].lower().startswith("insufficient"))
            if count["value"] and count["value"] == largest:
                yield Measurement(metric, 100, f"{_quote(count)}, the largest of the stated limits", rough=True)
    if row := _find(rows, r"(lds )?bank conflicts?/access"):
        yield Measurement("conflicts_per_access", row["value"], _quote(row))
    yield from _rates(rows, device)


def _rates(rows: Sequence[Row], device: Device) -> Iterator[Measurement]:
    traffic = [
        row
        for side in ("read|rd", "write.*|wr")
        if (row := _find(rows, rf"l2-(fabric|ea) ({side}) bw")) and row["unit"] == "GB/s"
    ]
    if gbs := sum(row["value"] for row in traffic):
        source = " + ".join(f'"{row["label"]}"' for row in traffic)
        if device.gpu:
            yield bandwidth(gbs, device.gpu, source)
        elif peak := traffic[0]["out_of"]:
            yield Measurement(
                "bandwidth", 100 * gbs / peak, f"{source} = {gbs:,.0f} of a stated peak of {peak:,.0f} GB/s"
            )
        else:
            yield Measurement("traffic", gbs, source)
    for unit, metric in (("mfma", "matrix_busy"), ("valu", "compute_busy")):
        rates = [
            row
            for row in rows
            if re.match(rf"{unit} [fi]l?ops", row["label"].lower()) and row["value"] and row["out_of"]
        ]
        if rates:
            best = max(rates, key=lambda row: row["value"] / row["out_of"])
            yield Measurement(metric, 100 * best["value"] / best["out_of"], _quote(best))
