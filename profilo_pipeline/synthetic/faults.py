"""Faults: each takes a healthy workload and returns it with one thing wrong. Its name is the example's label."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from profilo_pipeline.synthetic.kernel_run import KernelRun
from profilo_pipeline.synthetic.model_run import ModelRun


def with_small_costs(run: ModelRun, random: Random) -> ModelRun:
    """Real runs load, copy and communicate a little, so that the mere presence of these says nothing."""
    loader, copy, all_reduce = (random.choice((0, random.uniform(0, 0.05))) * run.time_ns for _ in range(3))
    return replace(run, loader_ns=loader, copy_ns=copy, all_reduce_ns=all_reduce)


def _delay(run: ModelRun, random: Random) -> float:
    share = random.uniform(0.22, 0.85)
    return run.time_ns * share / (1 - share)


def _misaligned(run: ModelRun, random: Random) -> ModelRun:
    return replace(
        run,
        intermediate=run.intermediate + random.choice((-3, -1, 1, 5)),
        gemm_efficiency=run.gemm_efficiency * random.uniform(0.3, 0.65),
    )


def _unfused(run: ModelRun, random: Random) -> ModelRun:
    spent = run.simulation.spent
    return replace(
        run, elementwise_passes=run.elementwise_passes * random.uniform(0.6, 3) * spent["gemm"] / spent["other_kernels"]
    )


def _launch_bound(run: ModelRun, random: Random) -> ModelRun:
    small = replace(run, tokens=random.choice((8, 32, 64)), loader_ns=0, copy_ns=0, all_reduce_ns=0)
    kernel_ns = small.simulation.spent["gemm"] / small.simulation.launches
    return replace(small, launch_ns=min(max(kernel_ns, 5_000) * random.uniform(2, 8), 400_000))


def _divergent(run: KernelRun, random: Random) -> KernelRun:
    return replace(run, active_lanes=random.uniform(0.12, 0.55), arithmetic_share=random.uniform(0.7, 1.0))


def _uncoalesced(run: KernelRun, random: Random) -> KernelRun:
    return replace(
        run,
        load_efficiency=random.uniform(0.06, 0.4),
        access_efficiency=random.uniform(0.2, 0.5),
        l2_hit=random.uniform(0.03, 0.22),
    )


def _register_bound(run: KernelRun, random: Random) -> KernelRun:
    return replace(
        run, vgprs=random.randrange(136, 260, 4), scratch_bytes=random.choice((0, random.randrange(16, 512, 4)))
    )


MODEL_FAULTS: dict[str, Callable[[ModelRun, Random], ModelRun]] = {
    "dataloader_stall": lambda run, random: replace(run, loader_ns=_delay(run, random)),
    "host_device_transfer": lambda run, random: replace(run, copy_ns=_delay(run, random)),
    "collective_overhead": lambda run, random: replace(run, all_reduce_ns=_delay(run, random)),
    "checkpoint_recompute": lambda run, _: replace(run, checkpointing=True),
    "fp32_no_matrix_cores": lambda run, _: replace(run, dtype="fp32"),
    "gemm_misalignment": _misaligned,
    "unfused_elementwise": _unfused,
    "launch_overhead": _launch_bound,
}
KERNEL_FAULTS: dict[str, Callable[[KernelRun, Random], KernelRun]] = {
    "memory_bandwidth": lambda run, random: replace(run, access_efficiency=random.uniform(0.12, 0.45)),
    "atomic_contention": lambda run, random: replace(run, atomic_share=random.uniform(0.3, 0.9)),
    "uncoalesced_access": _uncoalesced,
    "register_pressure": _register_bound,
    "divergence": _divergent,
}
# Slow for a reason that a trace does not show: Python work between steps, or kernels that nothing rates.
UNSEEN_FAULTS: tuple[Callable[[ModelRun, Random], ModelRun], ...] = (
    lambda run, random: replace(run, python_ns=2 * _delay(run, random)),
    lambda run, random: replace(_unfused(run, random), other_kernels="custom_kernel"),
)
