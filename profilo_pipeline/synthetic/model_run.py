"""A PyTorch training run, timed by roofline: a host that issues operators and a GPU that executes them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from profilo_pipeline.hardware.gpus import Gpu

STEPS = 2
LAYERS = 2
SHORTEST_KERNEL_NS = 2_500
BUS_GBS = 20
MAIN_THREAD, BACKWARD_THREAD = 4100, 4177


@dataclass(frozen=True)
class Span:
    category: str  # as a trace names it
    name: str
    start_ns: float
    duration_ns: float
    thread: int = 0
    args: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelRun:
    gpu: Gpu
    tokens: int
    hidden: int
    intermediate: int
    gemm_efficiency: float  # of the roofline
    elementwise_passes: float  # over the activations, after each GEMM
    launch_ns: float  # of host time, for each operator
    other_kernels: str = "vectorized_elementwise_kernel"
    dtype: str = "bf16"
    loader_ns: float = 0  # this and the next three are for each step
    copy_ns: float = 0
    all_reduce_ns: float = 0
    python_ns: float = 0
    checkpointing: bool = False

    @cached_property
    def simulation(self) -> "Simulation":
        return Simulation(self)

    @property
    def time_ns(self) -> float:
        return self.simulation.host_ns / STEPS

    @property
    def gemms(self) -> list[tuple[int, int, int]]:
        widths = ((self.hidden, self.hidden), (self.intermediate, self.hidden), (self.hidden, self.intermediate))
        return [(self.tokens, n, k) for n, k in widths]


class Simulation:
    """`spans` is what a profiler would record, and `spent` the GPU's time by what it did or waited for."""

    def __init__(self, run: ModelRun) -> None:
        self._run = run
        self._bytes = 4 if run.dtype == "fp32" else 2
        self._thread = MAIN_THREAD
        self._gpu_ns = self.host_ns = 0.0
        self.spans: list[Span] = []
        self.spent: Counter[str] = Counter()
        self.launches = 0
        for step in range(STEPS):
            self._step(step)

    def _step(self, step: int) -> None:
        run, start = self._run, self.host_ns
        self._host("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", run.loader_ns)
        self._wait("loader")
        if run.copy_ns:
            copy = {"bytes": int(run.copy_ns * BUS_GBS)}
            self._launch("copy", "gpu_memcpy", "Memcpy HtoD (Host -> Device)", run.copy_ns, copy)
            self._block("hipMemcpyWithStream")
        for _ in range(LAYERS):
            self._forward("forward")
        self._thread = BACKWARD_THREAD
        for _ in range(LAYERS):
            self._backward()
        if run.all_reduce_ns:
            self._launch(
                "all_reduce", "kernel", "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)", run.all_reduce_ns
            )
        self._thread = MAIN_THREAD
        self._block("hipDeviceSynchronize")
        self.host_ns += run.python_ns
        self._wait("python")
        self._close("user_annotation", f"ProfilerStep#{step + 1}", start)

    def _forward(self, phase: str) -> None:
        for m, n, k in self._run.gemms:
            start = self.host_ns
            self._gemm(phase, m, n, k)
            self._close("cpu_op", "aten::linear", start, {"Sequence number": self.launches})
            self._elementwise(phase, m * n)

    def _backward(self) -> None:
        start = self.host_ns
        if self._run.checkpointing:
            self._forward("recompute")
        for m, n, k in reversed(self._run.gemms):
            self._elementwise("backward", m * n)
            self._gemm("backward", m, k, n)
            self._gemm("backward", n, k, m)
        self._close("cpu_op", "autograd::engine::evaluate_function: MmBackward0", start)

    def _gemm(self, phase: str, m: int, n: int, k: int) -> None:
        run, start = self._run, self.host_ns
        arithmetic_ns = 2 * m * n * k / (run.gpu.gemm_ceiling_tflops(run.dtype) or 1) / 1000
        memory_ns = (m * k + k * n + m * n) * self._bytes / run.gpu.bandwidth_ceiling_gbs
        time_ns = max(arithmetic_ns, memory_ns) / run.gemm_efficiency
        types, torch_type = ("S_B", "float") if run.dtype == "fp32" else ("BBS_BH", "c10::BFloat16")
        self._launch(phase, "kernel", f"Cijk_Alik_Bljk_{types}_MT256x128x64_MI16x16x1", time_ns)
        self.spent["gemm"] += round(time_ns)
        self._close("cpu_op", "aten::mm", start, {"Input Dims": [[m, k], [k, n]], "Input type": [torch_type] * 2})

    def _elementwise(self, phase: str, elements: int) -> None:
        start = self.host_ns
        time_ns = self._run.elementwise_passes * elements * self._bytes / self._run.gpu.bandwidth_ceiling_gbs
        functor = ("Gelu", "Add", "Mul")[self.launches // 2 % 3]
        self._launch(phase, "kernel", f"void at::native::{self._run.other_kernels}<8, {functor}Functor>(int)", time_ns)
        self.spent["other_kernels"] += round(time_ns)
        self._close("cpu_op", "aten::gelu", start, {"Sequence number": self.launches} if phase != "backward" else {})

    def _launch(self, phase: str, category: str, name: str, time_ns: float, args: dict[str, Any] | None = None) -> None:
        self.launches += 1
        link = {"correlation": self.launches}
        self.host_ns += 0.7 * self._run.launch_ns
        self._host("cuda_runtime", "hipLaunchKernel", 0.3 * self._run.launch_ns, link)
        self._wait("launch")
        time_ns = max(time_ns, SHORTEST_KERNEL_NS)
        self.spans.append(
            Span(category, name, self._gpu_ns, time_ns, 0, {"device": 0, "stream": 0, **link, **(args or {})})
        )
        self._gpu_ns += time_ns
        self.spent[phase] += round(time_ns)

    def _wait(self, cause: str) -> None:
        """The GPU idles until it has caught up with the host."""
        self.spent[cause] += round(max(0, self.host_ns - self._gpu_ns))
        self._gpu_ns = max(self._gpu_ns, self.host_ns)

    def _block(self, call: str) -> None:
        self._host("cuda_runtime", call, max(0, self._gpu_ns - self.host_ns) + 2_000)

    def _host(self, category: str, name: str, time_ns: float, args: dict[str, Any] | None = None) -> None:
        self.host_ns += time_ns
        self._close(category, name, self.host_ns - time_ns, args)

    def _close(self, category: str, name: str, start_ns: float, args: dict[str, Any] | None = None) -> None:
        self.spans.append(Span(category, name, start_ns, self.host_ns - start_ns, self._thread, args or {}))

    def kernels(self) -> Iterator[Span]:
        return (span for span in self.spans if span.category == "kernel")
