"""Every measurement that evidence can hold, and the range in which it is unremarkable."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    label: str  # for people and for the prompt, where each word costs training time
    unit: str
    low: float | None = None  # under this, something is amiss
    high: float | None = None  # and over this
    good: float | None = None  # from here on, the hardware is near its ceiling


METRICS = {
    # Shares of the run's time.
    "gpu_busy": Metric("GPU busy", "%", low=80),
    "loader_wait": Metric("loader wait", "%", high=12),
    "launch_gaps": Metric("launch gaps", "%", high=20),
    "transfers": Metric("host copies", "%", high=15),
    "collectives": Metric("communication", "%", high=15),
    "other_idle": Metric("unexplained idle", "%", high=20),
    "recompute": Metric("recompute", "%", high=10),
    "fp32_share": Metric("FP32 work", "%", high=35),
    "misaligned_gemm": Metric("misaligned GEMM", "%", high=15),
    "gemm_share": Metric("GEMM time", "%"),
    # The run.
    "gemm_efficiency": Metric("GEMM speed", "%", low=40, good=65),
    "mean_kernel_time": Metric("mean kernel", "us", low=10),
    "cpu_busy": Metric("CPU busy", "%"),
    "pcie_busy": Metric("PCIe busy", "%", high=70),
    "communication_overlap": Metric("overlap", "%"),
    # One kernel.
    "bandwidth": Metric("bandwidth", "%", low=40, good=62),
    "memory_busy": Metric("memory busy", "%", high=75),
    "compute_busy": Metric("compute busy", "%", good=70),
    "matrix_busy": Metric("matrix cores", "%", low=30, good=60),
    # An ideal streaming copy hits L2 a third of the time, so only less than that means anything.
    "l2_hit": Metric("L2 hits", "%", low=25),
    "load_efficiency": Metric("load efficiency", "%", low=50),
    "occupancy": Metric("occupancy", "%", low=35),
    "vgprs": Metric("registers", "", high=128),
    "scratch": Metric("scratch", "B", high=0),
    "spills": Metric("spills", "", high=0),
    "active_lanes": Metric("active lanes", "%", low=65),
    "divergent_branches": Metric("divergent branches", "%", high=30),
    "atomics": Metric("atomics", "%", high=20),
}
