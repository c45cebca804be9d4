"""The arithmetic and the bytes that an operator's shapes call for."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from profilo_pipeline.hardware.gpus import Gpu

GEMMS = ("aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm", "aten::_addmm_activation", "aten::_scaled_mm")
CONVOLUTIONS = ("aten::convolution", "aten::convolution_backward")
ATTENTION = tuple(f"aten::_scaled_dot_product_{kind}_attention" for kind in ("flash", "efficient", "cudnn"))
SOFTMAX = ("aten::_softmax", "aten::_softmax_backward_data")
_POINTWISE_NAMES = (
    "add",
    "sub",
    "mul",
    "div",
    "pow",
    "exp",
    "tanh",
    "sigmoid",
    "gelu",
    "silu",
    "clamp_min",
    "neg",
    "rsqrt",
    "where",
)
POINTWISE = tuple(f"aten::{name}{in_place}" for name in _POINTWISE_NAMES for in_place in ("", "_"))
OPERATORS = (*GEMMS, *CONVOLUTIONS, *ATTENTION, *SOFTMAX, *POINTWISE)

# The widest load is 16 bytes. Rows that do not start on such a boundary get kernels with narrow loads.
ALIGNMENT_BYTES = 16
PAD_TO = 64
# A dimension under this is a matrix-vector product or a classifier head; padding multiplies its work.
SMALLEST_PADDED = 32
# With this few rows, a GEMM reads the whole weight matrix to do almost nothing with it.
MOST_SKINNY_ROWS = 32
# The softmax between its two products keeps the best attention kernels to about this share of GEMM speed.
ATTENTION_SHARE_OF_GEMM = 0.65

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

    @property
    def padding(self) -> str:
        """What to pad to what; empty if the rows are aligned."""
        sizes = {axis: getattr(self, axis) for axis in "mnk" if axis in self.row_lengths}
        return ", ".join(
            f"{axis.upper()} from {size} to {-(-size // PAD_TO) * PAD_TO}"
            for axis, size in sizes.items()
            if size >= SMALLEST_PADDED and size * _BYTES[self.dtype] % ALIGNMENT_BYTES
        )

    def tiles(self, kernel: str) -> int | None:
        """Of the result, by the tile in a Tensile kernel's name. Tensile is column-major, so its first side is N."""
        tile = re.search(r"_MT([1-9]\d*)x([1-9]\d*)x", kernel)
        return self.batch * -(-self.n // int(tile[1])) * -(-self.m // int(tile[2])) if tile else None


@dataclass(frozen=True)
class Work:
    kind: str  # gemm, convolution, attention, softmax or pointwise
    title: str
    dtype: str
    flops: float
    elements: float  # of its operands and result, each moved once
    plane: tuple[int, ...] = ()  # the last two dimensions of its largest tensor
    gemm: Gemm | None = None

    @property
    def bytes(self) -> float:
        return self.elements * _BYTES[self.dtype]

    def fastest_ns(self, gpu: Gpu | None) -> float | None:
        """The roofline: arithmetic at the best measured rate, or each operand moved once, whichever takes longer."""
        tflops = gpu.gemm_ceiling_tflops(self.dtype) if gpu else None
        if not (gpu and tflops):
            return None
        tflops *= ATTENTION_SHARE_OF_GEMM if self.kind == "attention" else 1
        return max(self.flops / tflops / 1000, self.bytes / gpu.bandwidth_ceiling_gbs)


def work_of(operator: str, *recorded: str | None) -> Work | None:
    """From the JSON of an operator's input dimensions, types, strides and values; None if they do not tell."""
    try:
        dims, types, strides, values = (json.loads(text or "null") for text in recorded)
        stated = types[1 if operator in GEMMS and "add" in operator else 0]
        dtype = "fp8" if "Float8" in stated else _DTYPES[stated]
        if operator in GEMMS:
            work = _gemm(1 if "add" in operator else 0, dims, strides, dtype)
        elif operator in CONVOLUTIONS:
            work = _convolution(operator.endswith("backward"), dims, values, dtype)
        elif operator in ATTENTION:
            work = _attention(dims, values, dtype)
        else:
            largest = max(dims, key=math.prod)
            moved = sum(math.prod(each) for each in dims if each) + math.prod(largest)
            kind = "softmax" if operator in SOFTMAX else "pointwise"
            work = Work(
                kind, f"{operator} on {dtype} {_sizes(largest)}", dtype, math.prod(largest), moved, tuple(largest[-2:])
            )
        return work if 0 < work.flops < 1e24 and 0 < work.elements < 1e18 else None
    except (ValueError, TypeError, LookupError, ArithmeticError):
        return None


def _sizes(dims: list[int]) -> str:
    return "×".join(map(str, dims))


def _gemm(first: int, dims: Any, strides: Any, dtype: str) -> Work:
    (*batches, m, k), (*_, n) = dims[first : first + 2]
    a, b = strides[first : first + 2] if strides else ([1], [1])
    batch = math.prod(batches)
    gemm = Gemm(m, n, k, dtype, batch, "n" + ("k" if a[-1] == 1 else "m") + ("n" if b[-1] == 1 else "k"))
    title = f"{dtype} GEMM M={m} N={n} K={k}" + (f" ×{batch}" if batch > 1 else "")
    plane = max((m, k), (k, n), (m, n), key=math.prod)
    return Work("gemm", title, dtype, 2 * batch * m * n * k, batch * (m * k + k * n + m * n), plane, gemm)


def _convolution(backward: bool, dims: Any, values: Any, dtype: str) -> Work:
    if values[7 if backward else 6] == "True":
        raise ValueError("a transposed convolution")
    if backward:
        result, image, weight = dims[:3]
        products = values[-1].count("True") - values[-1].endswith("True]")
    else:
        (image, weight), products = dims[:2], 1
        stride, padding, dilation = (json.loads(each) * len(image) for each in values[3:6])
        sides = zip(image[2:], weight[2:], stride, padding, dilation, strict=False)
        result = [
            image[0],
            weight[0],
            *((size + 2 * pad - gap * (taps - 1) - 1) // step + 1 for size, taps, step, pad, gap in sides),
        ]
    title = f"{dtype} convolution{' backward' * backward} of {_sizes(image)} by {_sizes(weight)}"
    moved = sum(map(math.prod, (image, weight, result)))
    return Work("convolution", title, dtype, 2 * products * math.prod(result) * math.prod(weight[1:]), products * moved)


def _attention(dims: Any, values: Any, dtype: str) -> Work:
    (batch, heads, queries, width), keys = dims[0], dims[1][2]
    # The causal flag follows the dropout rate. Unrecorded, the full product is assumed, which flatters the kernel.
    causal = any(
        re.fullmatch(r"0\.\d*", rate) and flag == "True"
        for rate, flag in zip(values or (), (values or ())[1:], strict=False)
    )
    flops = 4 * batch * heads * queries * keys * width / (2 if causal and queries == keys else 1)
    return Work(
        "attention", f"{dtype} attention {_sizes(dims[0])}", dtype, flops, 2 * (math.prod(dims[0]) + math.prod(dims[1]))
    )
