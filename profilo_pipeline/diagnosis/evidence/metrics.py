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
    # Shares of the run's time in steady state.
    "gpu_busy": Metric("GPU busy", "%", low=80),
    "loader_wait": Metric("loader wait", "%", high=12),
    "launch_gaps": Metric("launch gaps", "%", high=20),
    "sync_wait": Metric("sync gaps", "%", high=12),
    "allocator": Metric("allocator", "%", high=10),
    "other_idle": Metric("unexplained idle", "%", high=20),
    "transfers": Metric("host copies", "%", high=15),
    "collectives": Metric("communication", "%", high=15),
    "rank_skew": Metric("rank skew", "%", high=10),
    "recompute": Metric("recompute", "%", high=10),
    "fp32_share": Metric("FP32 work", "%", high=35),
    "gemm_share": Metric("GEMM time", "%"),
    "misaligned_gemm": Metric("misaligned GEMM", "%", high=15),
    "few_tiles": Metric("GEMM with few tiles", "%", high=20),
    "skinny_gemm": Metric("skinny GEMM", "%", high=35),
    "slow_gemm": Metric("slow GEMM", "%", high=20),
    "slow_convolution": Metric("slow convolution", "%", high=25),
    "slow_attention": Metric("slow attention", "%", high=25),
    "unfused_attention": Metric("unfused attention", "%", high=12),
    "elementwise": Metric("elementwise", "%", high=25),
    "fills": Metric("fills and copies", "%", high=20),
    # Shares of all the time that was recorded.
    "warmup": Metric("warm-up", "%", high=35),
    "pauses": Metric("one-off pauses", "%"),
    # Rates, against what the hardware can achieve.
    "gemm_efficiency": Metric("GEMM speed", "%", low=40, good=65),
    "attention_efficiency": Metric("attention speed", "%", good=65),
    "convolution_efficiency": Metric("convolution speed", "%", good=65),
    "model_flops": Metric("model FLOP rate", "%", good=60),
    "bus_efficiency": Metric("bus speed", "%", low=80, good=92),
    # The run.
    "step_time": Metric("step", "ms"),
    "latency": Metric("latency", "ms"),
    "throughput": Metric("throughput", "tokens/s"),
    "mean_kernel_time": Metric("mean kernel", "us", low=10),
    "cpu_busy": Metric("CPU busy", "%"),
    "pcie_busy": Metric("PCIe busy", "%", high=70),
    "bus_bandwidth": Metric("bus bandwidth", "GB/s"),
    "communication_overlap": Metric("overlap", "%"),
    "memory_used": Metric("memory used", "%"),
    "batch": Metric("batch", "", low=4),
    "kv_cache": Metric("KV cache", "%", high=90),
    "waiting": Metric("waiting requests", ""),
    "startup_compile": Metric("start-up compile", "s", high=60),
    # Counts of what a log warned of.
    "preemptions": Metric("preemptions", "", high=0),
    "allocation_retries": Metric("allocation retries", "", high=0),
    "recompilations": Metric("recompilations", "", high=2),
    "untuned_shapes": Metric("untuned shapes", "", high=0),
    "attention_fallbacks": Metric("attention fallbacks", "", high=0),
    # The machine. Dense GEMM alone pulls an MI300X down to 57% of its peak clock.
    "clock": Metric("clock", "%", low=50),
    "clock_spread": Metric("clock lag", "%", high=15),
    "power": Metric("power", "%"),
    "temperature": Metric("temperature", "C", high=95),
    "throttled": Metric("throttled", "%", high=20),
    # One kernel.
    "bandwidth": Metric("bandwidth", "%", low=40, good=60),
    "traffic": Metric("memory traffic", "GB/s"),
    "memory_busy": Metric("memory busy", "%", high=75),
    "compute_busy": Metric("compute busy", "%", good=70),
    "matrix_busy": Metric("matrix cores", "%", low=30, good=55),
    # An ideal streaming copy hits L1 half the time and L2 a third, so only less than that means anything.
    "l1_hit": Metric("L1 hits", "%", low=10),
    "l2_hit": Metric("L2 hits", "%", low=25),
    "refetch": Metric("reads per write", "", high=1.5),
    "load_efficiency": Metric("load efficiency", "%", low=50),
    "grid_fill": Metric("CUs with work", "%", low=55),
    "occupancy": Metric("occupancy", "%", low=35),
    "vgprs": Metric("registers", "", high=128),
    "register_stalls": Metric("waits for registers", "%", high=20),
    "scratch": Metric("scratch", "B", high=0),
    "spills": Metric("spills", "", high=0),
    "lds_size": Metric("LDS use", "%", high=45),
    "lds_stalls": Metric("waits for LDS", "%", high=20),
    "lds_conflicts": Metric("bank conflicts", "%", high=12),
    "conflicts_per_access": Metric("conflicts per access", "", high=1),
    "active_lanes": Metric("active lanes", "%", low=65),
    "divergent_branches": Metric("divergent branches", "%", high=30),
    "atomics": Metric("atomics", "%", high=20),
}
