"""The figures that a person could quote of a simulated run, by the keys that faults and decoys name."""

from random import Random

from profilo_pipeline.synthetic.faults import Run
from profilo_pipeline.synthetic.kernel_run import KernelRun
from profilo_pipeline.synthetic.model_run import ModelRun
from profilo_pipeline.synthetic.writers.logs import LAYERS, gpu_busy, megahertz

Figures = dict[str, str]

# From these no fault can be told.
UNTELLING = ("busy", "step", "memory", "kernel_ms", "l2")


def figures_of(run: Run, random: Random) -> Figures:
    return _of_model(run, random) if isinstance(run, ModelRun) else _of_kernel(run, random)


def whole_time(run: Run) -> float:
    return LAYERS * run.time_ns if isinstance(run, ModelRun) else run.time_ns


def as_time(nanoseconds: float) -> str:
    unit, size = next(each for each in (("s", 1e9), ("ms", 1e6), ("us", 1)) if nanoseconds >= each[1] or each[1] == 1)
    return f"{nanoseconds / max(size, 1e3):.3g} {unit}" if nanoseconds < 1e12 else f"{nanoseconds / 1e9:.0f} s"


def _of_model(run: ModelRun, random: Random) -> Figures:
    step, time_ns = run.step, LAYERS * run.step.time_ns
    parts = ("loader", "copy", "recompute", "launch", "sync", "allocator", "pointwise", "attention")
    communication = step.spent["all_reduce"] + run.hidden_all_reduce_ns
    products = step.share("gemm", "convolution")
    figures = {
        **{part: f"{step.share(part):.{random.choice((0, 1))}%}" for part in parts},
        "all_reduce": f"{communication / step.time_ns:.0%}",
        "overlap": f"{run.hidden_all_reduce_ns / max(1, communication):.0%}",
        "busy": f"{gpu_busy(run):.0%}",
        "kernel_time": as_time(gpu_busy(run) * step.time_ns / step.launches),
        "matrix": f"{run.tflops / (run.gpu.gemm_ceiling_tflops('bf16') or 1) * 0.85:.0%}",
        "mfu": f"{run.tflops / run.gpu.peak_tflops['bf16']:.0%}",
        "fp32": f"{products * (run.dtype == 'fp32'):.0%}",
        "step": as_time(time_ns),
        "first_step": as_time(time_ns + LAYERS * run.compile_ns),
        "later_step": as_time(time_ns),
        "ranks": " ".join(as_time(time_ns - LAYERS * run.late_ns * (rank != 2)).replace(" ", "") for rank in range(4)),
        "batch": str(run.batch),
        "clock": f"{megahertz(run)} MHz",
        "heat": f"{run.heat:.0f} C",
        "kv_cache" if run.kind == "serving" else "memory": f"{run.memory_used:.0%}",
    }
    if run.kind == "serving":
        figures["waiting"] = str(round(run.batch * run.preempted))
    if run.kind != "cnn":
        figures["shape"] = "{}x{}x{}".format(*run.gemms[1])
        figures["gemm_rate"] = f"{run.tflops / max(products, 0.5):.0f} TFLOP/s ({run.dtype})"
    return figures


def _of_kernel(run: KernelRun, random: Random) -> Figures:
    return {
        "bandwidth": random.choice(
            (f"{run.gbs / run.gpu.peak_gbs:.0%}", f"{run.gbs:.0f} of {run.gpu.peak_gbs:.0f} GB/s")
        ),
        "memory_busy": f"{run.memory_ns / run.time_ns:.0%}",
        "compute_busy": f"{run.arithmetic_ns / run.time_ns:.0%}",
        "refetch": f"{run.refetch:.1f}x",
        "l2": f"{run.l2_hit:.1%}",
        "occupancy": f"{run.occupancy:.0%}",
        "vgprs": str(run.vgprs),
        "spills": str(run.spills),
        "scratch": f"{run.scratch_bytes} bytes",
        "lds": f"{run.lds_bytes} bytes",
        "conflicts": f"{run.conflict_share:.0%}",
        "workgroups": str(run.workgroups),
        "loads": f"{run.load_efficiency:.0%}",
        "lanes": f"{run.active_lanes:.1%}",
        "atomics": f"{run.atomic_share:.0%}",
        "kernel_ms": as_time(run.time_ns),
    }
