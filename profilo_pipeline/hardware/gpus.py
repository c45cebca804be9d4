"""The catalogue of GPUs, and recognising one from what a profile says about it."""

import re
from functools import cache
from pathlib import Path

import msgspec

from profilo_pipeline.errors import InputError

# The middle of the measured shares of peak in gpus.yaml, for the parts that have no measurement.
TYPICAL_BANDWIDTH_SHARE = 0.76
TYPICAL_GEMM_SHARE = 0.6


class Gpu(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    arch: str
    compute_units: int
    memory_gb: int
    peak_gbs: float
    peak_tflops: dict[str, float]
    achievable_gbs: float | None = None
    achievable_tflops: dict[str, float] = {}

    @property
    def bandwidth_ceiling_gbs(self) -> float:
        return self.achievable_gbs or self.peak_gbs * TYPICAL_BANDWIDTH_SHARE

    def gemm_ceiling_tflops(self, dtype: str) -> float | None:
        if dtype not in self.peak_tflops:
            return None
        return self.achievable_tflops.get(dtype, self.peak_tflops[dtype] * TYPICAL_GEMM_SHARE)


@cache
def catalogue() -> dict[str, Gpu]:
    gpus = msgspec.yaml.decode(Path(__file__).with_name("gpus.yaml").read_bytes(), type=list[Gpu])
    return {gpu.name: gpu for gpu in gpus}


def named_in(text: str) -> list[Gpu]:
    models = {"MI" + model.upper() for model in re.findall(r"(?i)(?<![a-z])MI[ -]?(\d{3}[AX]?)(?![a-z\d])", text)}
    return [gpu for name, gpu in catalogue().items() if name in models]


def by_name(name: str) -> Gpu:
    found = named_in(name)
    if len(found) != 1:
        raise InputError(f"{name}: not a GPU that Profilo knows; choose from {', '.join(catalogue())}")
    return found[0]


def recognise(name: str | None, arch: str | None, compute_units: int | None, memory_bytes: int | None) -> Gpu | None:
    """The one GPU that fits every stated fact. A partition has fewer CUs than its name promises, and fits none."""
    candidates = named_in(name or "") or (list(catalogue().values()) if arch and compute_units else [])
    fitting = [gpu for gpu in candidates if arch in (None, gpu.arch) and compute_units in (None, gpu.compute_units)]
    if len(fitting) > 1 and memory_bytes:
        fitting = [gpu for gpu in fitting if abs(memory_bytes / 2**30 / gpu.memory_gb - 1) < 0.05]
    return fitting[0] if len(fitting) == 1 else None
