"""Simulated runs as the short `Label: value` lists that people type.

People list what caught their eye and a few figures beside it. So a paste has the figures that its
fault moved, and others at random.
"""

from random import Random

from profilo_pipeline.hardware import occupancy
from profilo_pipeline.synthetic.kernel_run import KernelRun
from profilo_pipeline.synthetic.model_run import STEPS, ModelRun
from profilo_pipeline.synthetic.tool_files import Files

Figures = dict[str, str]

_WORDINGS = {
    "busy": ("GPU busy", "GPU utilization", "gpu_util"),
    "loader": ("Data loading", "DataLoader wait", "Waiting for data"),
    "copy": ("H2D copies", "Memcpy time", "Host-to-device transfers"),
    "all_reduce": ("All-reduce", "RCCL time", "Communication"),
    "recompute": ("Recompute", "Activation recomputation"),
    "launch": ("Launch overhead", "Gaps between kernels"),
    "kernel_time": ("Mean kernel time", "Avg kernel duration"),
    "matrix": ("MFMA utilization", "Matrix core usage"),
    "fp32": ("FP32 share", "Time in FP32 GEMMs"),
    "other_kernels": ("Elementwise kernels", "Time in pointwise ops"),
    "shape": ("GEMM shape", "Largest matmul"),
    "bandwidth": ("HBM bandwidth", "Memory BW", "Achieved bandwidth"),
    "l2": ("L2 hit rate", "L2 cache hits"),
    "occupancy": ("Occupancy", "Wavefront occupancy"),
    "vgprs": ("VGPRs", "Registers per thread"),
    "scratch": ("Scratch", "Scratch size"),
    "loads": ("Load efficiency", "Coalesced accesses"),
    "lanes": ("VALUUtilization", "Active threads", "Lane utilization"),
    "atomics": ("Time in atomics", "Atomic stalls"),
    "step": ("Step time", "Iteration time"),
}
_TELLING = {
    "dataloader_stall": ("loader",),
    "host_device_transfer": ("copy",),
    "collective_overhead": ("all_reduce",),
    "checkpoint_recompute": ("recompute",),
    "fp32_no_matrix_cores": ("fp32",),
    "gemm_misalignment": ("shape", "matrix"),
    "launch_overhead": ("launch",),
    "unfused_elementwise": ("other_kernels",),
    "memory_bandwidth": ("bandwidth", "l2"),
    "uncoalesced_access": ("loads",),
    "register_pressure": ("vgprs", "occupancy"),
    "divergence": ("lanes",),
    "atomic_contention": ("atomics",),
    "healthy": ("bandwidth", "matrix"),
}
# Figures that no fault can be told from.
_UNTELLING = ("busy", "step")
_REMARKS = ("Why is this slow?", "Is this normal?", "Slower than expected.", "Any ideas?")


def paste(run: ModelRun | KernelRun, label: str, random: Random) -> Files:
    figures = _model_figures(run) if isinstance(run, ModelRun) else _kernel_figures(run)
    if label in _TELLING:
        chosen = {key for key in _TELLING[label] if key in figures} | set(
            random.sample(list(figures), random.randint(1, 2))
        )
    else:
        chosen = set(random.sample(_UNTELLING, random.randint(1, 2)))
    keys = [key for key in figures if key in chosen]
    random.shuffle(keys)
    lines = [f"{random.choice(_WORDINGS[key])}: {figures[key]}" for key in keys]
    if random.random() < 0.15:
        lines.append(random.choice(_REMARKS))
    return {"paste.txt": "\n".join(lines).encode()}


def _model_figures(run: ModelRun) -> Figures:
    spent, total = run.simulation.spent, run.time_ns * STEPS
    idle = spent["loader"] + spent["launch"] + spent["python"]
    # Against the rate that BF16 reaches, as a utilization figure would be.
    relative_rate = (run.gpu.gemm_ceiling_tflops(run.dtype) or 0) / (run.gpu.gemm_ceiling_tflops("bf16") or 1)
    filled = min(1, run.tokens / 1024)
    m, n, k = run.gemms[1]
    return {
        **{
            part: f"{spent[part] / total:.1%}"
            for part in ("loader", "copy", "all_reduce", "recompute", "launch", "other_kernels")
        },
        "busy": f"{1 - idle / total:.0%}",
        "kernel_time": f"{(total - idle) / run.simulation.launches / 1000:.1f} us",
        "matrix": f"{spent['gemm'] / total * run.gemm_efficiency * relative_rate * filled:.1%}",
        "fp32": f"{spent['gemm'] / total * (run.dtype == 'fp32'):.0%}",
        "shape": f"{m}x{n}x{k}",
        "step": f"{run.time_ns / 1e6:.1f} ms",
    }


def _kernel_figures(run: KernelRun) -> Figures:
    return {
        "bandwidth": f"{run.moved_bytes / run.time_ns / run.gpu.peak_gbs:.1%}",
        "l2": f"{run.l2_hit:.1%}",
        "occupancy": f"{0.9 * run.waves / occupancy.MOST_WAVES_PER_SIMD:.0%}",
        "vgprs": str(run.vgprs),
        "scratch": f"{run.scratch_bytes} bytes",
        "loads": f"{run.load_efficiency:.0%}",
        "lanes": f"{run.active_lanes:.1%}",
        "atomics": f"{run.atomic_share:.0%}",
    }
