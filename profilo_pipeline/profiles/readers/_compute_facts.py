"""What rocprof-compute states about the machine and its metrics, the same in its CSV, its database and its text."""

import json
import math
import re
from collections.abc import Mapping

from profilo_pipeline.profiles.delimited import column_key
from profilo_pipeline.profiles.quantities import UNITS, parse_number
from profilo_pipeline.profiles.readers._products import product_name
from profilo_pipeline.profiles.schemas import Row

# The tool writes a lower-case b for bytes, and its first releases left "per second" off the rates of operations.
_UNITS = UNITS | {"pct of peak": UNITS["%"], "gbps": UNITS["gb/s"], "gflop": UNITS["gflops"]}
_SYSTEM_FIGURES = r"num_xcd|(max_|cur_)?[sm]clk|hbm_?bw|total_l2_chan|l2_?banks|max_?waves_?per_?cu|\w+_partition"
_ROOFLINE = r"(?i)\w+(bw|ops)"


def number(cell: object) -> float | None:
    try:
        value = parse_number(str(cell).strip())
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def figure(value: float, unit: str | None, peak: float | None) -> Row:
    base, scale = _UNITS.get((unit or "").lower(), (unit or None, 1))
    return {"value": value * scale, "unit": base, "out_of": peak * scale if peak and base != "%" else None}


def system_tables(info: Mapping[str, object]) -> dict[str, list[Row]]:
    """The GPU and its clocks. The host's name and the command line stay behind."""
    stated = {label: text for label, value in info.items() if (text := str(value).strip()) not in ("", "nan", "None")}
    fields = {column_key(label): text for label, text in stated.items()}

    def first(*keys: str) -> str | None:
        return next((fields[key] for key in keys if key in fields), None)

    arch = first("gpu_arch", "gpu_soc")
    device = {
        "name": product_name(first("gpu_model", "name"), first("gpu_chip_id", "chip_id")),
        "arch": arch and arch.lower(),
        "compute_units": number(first("cu_per_gpu", "numcu")),
        "wave_size": number(first("wave_size", "wavesize")),
    }
    metrics = [
        # A clock that could not be read is written as zero.
        {"section": "System Info", "label": label, "value": number(text) or None, "text": text}
        for label, text in stated.items()
        if re.fullmatch(_SYSTEM_FIGURES, column_key(label))
    ]
    return {"devices": [device] if any(device.values()) else [], "metrics": metrics}


def roofline(measured: Mapping[str, object], device: object = None) -> list[Row]:
    """The measured ceilings of a device. One that the device does not support is written as zero."""
    parameters = json.dumps({} if device is None else {"device": device})
    return [
        {"name": "roofline", "parameters": parameters, "metric": label, "value": value * scale, "unit": unit}
        for label, cell in measured.items()
        if re.fullmatch(_ROOFLINE, label) and (value := number(cell))
        for unit, scale in [_roofline_unit(label.lower())]
    ]


def _roofline_unit(label: str) -> tuple[str, float]:
    if label.endswith("bw"):
        return UNITS["gb/s"]
    return UNITS["gflops"] if label.endswith("flops") else ("TOP/s", 0.001)
