"""One matrix product: its arithmetic, its bytes, and whether its rows start on aligned addresses."""

import json
from dataclasses import dataclass

from profilo_pipeline.hardware.gpus import Gpu

OPERATORS = ("aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm", "aten::_addmm_activation", "aten::_scaled_mm")
# The widest load is 16 bytes. Rows that do not start on such a boundary get kernels with narrow loads.
ALIGNMENT_BYTES = 16
PAD_TO = 64
# A dimension under this is a matrix-vector product or a classifier head; padding multiplies its work.
SMALLEST_PADDED = 32

_DTYPES = {"double": "fp64", "float": "fp32", "c10::Half": "fp16", "c10::BFloat16": "bf16"}
_BYTES = {"fp64": 8, "fp32": 4, "fp16": 2, "bf16": 2, "fp8": 1}


@dataclass(frozen=True)
class Gemm:
    m: int
    n: int
    k: int
    dtype: str
    batch: int = 1
    row_lengths: str = "nk"  # the dimensions along which an operand or the result is contiguous

    @classmethod
    def of_operator(cls, name: str, dims: str | None, types: str | None, strides: str | None) -> "Gemm | None":
        first = 1 if "add" in name else 0
        try:
            (*batch, m, k), (*_, n) = json.loads(dims or "")[first : first + 2]
            dtype = json.loads(types or "")[first]
            a, b = json.loads(strides)[first : first + 2] if strides else ([1], [1])
            row_lengths = "n" + ("k" if a[-1] == 1 else "m") + ("n" if b[-1] == 1 else "k")
            dtype = "fp8" if "Float8" in dtype else _DTYPES[dtype]
            gemm = cls(int(m), int(n), int(k), dtype, int(batch[0]) if batch else 1, row_lengths)
        except (ValueError, TypeError, LookupError):
            return None
        return gemm if gemm.flops > 0 else None

    def __str__(self) -> str:
        return f"{self.dtype} GEMM M={self.m} N={self.n} K={self.k}" + (f" ×{self.batch}" if self.batch > 1 else "")

    @property
    def flops(self) -> int:
        return 2 * self.batch * self.m * self.n * self.k

    def fastest_ns(self, gpu: Gpu) -> float | None:
        """The roofline: arithmetic at the best measured rate, or each operand moved once, whichever takes longer."""
        tflops = gpu.gemm_ceiling_tflops(self.dtype)
        moved = self.batch * (self.m * self.k + self.k * self.n + self.m * self.n) * _BYTES[self.dtype]
        return max(self.flops / tflops / 1000, moved / gpu.bandwidth_ceiling_gbs) if tflops else None

    @property
    def padding(self) -> str:
        """What to pad to what; empty if the rows are aligned."""
        sizes = {axis: getattr(self, axis) for axis in "mnk" if axis in self.row_lengths}
        return ", ".join(
            f"{axis.upper()} from {size} to {-(-size // PAD_TO) * PAD_TO}"
            for axis, size in sizes.items()
            if size >= SMALLEST_PADDED and size * _BYTES[self.dtype] % ALIGNMENT_BYTES
        )
