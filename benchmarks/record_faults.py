"""Record small PyTorch workloads with a planted fault and with its fix, on a real GPU.

    python benchmarks/record_faults.py OUT

Writes `<fault>.json.gz`, `<fault>.fixed.json.gz` and `measured.json`, the speed-up of each fix timed
without the profiler. Needs only torch.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, Dataset

Step = Callable[[], object]
STEPS = 3


def tensor(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    return torch.randn(*shape, device="cuda", dtype=dtype)


def mlp(width: int, layers: int = 4, dtype: torch.dtype = torch.bfloat16) -> torch.nn.Sequential:
    blocks = (torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.GELU()) for _ in range(layers))
    return torch.nn.Sequential(*blocks).to("cuda", dtype)


def train(model: Callable, batch: torch.Tensor) -> None:
    model(batch).mean().backward()


class SlowToDecode(Dataset):
    def __len__(self) -> int:
        return 10**6

    def __getitem__(self, index: int) -> torch.Tensor:
        time.sleep(0.002)
        return torch.zeros(16)


def dataloader_stall(fixed: bool) -> Step:
    model, batch = mlp(4096), tensor(16384, 4096)
    batches = iter(DataLoader(SlowToDecode(), 8, num_workers=8 if fixed else 0))
    return lambda: (next(batches).cuda(), train(model, batch))


def fp32_no_matrix_cores(fixed: bool) -> Step:
    model, batch = mlp(2048, dtype=torch.float32), tensor(8192, 2048, dtype=torch.float32)
    return lambda: train(torch.autocast("cuda", torch.bfloat16, enabled=fixed)(model), batch)


def gemm_misalignment(fixed: bool) -> Step:
    width = 3072 if fixed else 3067
    model, batch = mlp(width), tensor(16384, width)
    return lambda: train(model, batch)


def checkpoint_recompute(fixed: bool) -> Step:
    model, batch = mlp(4096), tensor(16384, 4096)
    return lambda: train(model if fixed else lambda x: checkpoint(model, x, use_reentrant=False), batch)


def host_device_transfer(fixed: bool) -> Step:
    model, batch = mlp(4096), torch.randn(16384, 4096).bfloat16()
    batch = batch.cuda() if fixed else batch
    return lambda: train(model, batch.cuda())


def launch_overhead(fixed: bool) -> Step:
    model, batch = mlp(256, layers=24).requires_grad_(False), tensor(512, 256)
    if not fixed:
        return lambda: model(batch)
    model(batch)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(batch)
    return lambda: (graph.replay(), model, batch)


def host_sync(fixed: bool) -> Step:
    model, batch = mlp(1024, layers=12).requires_grad_(False), tensor(16384, 1024)

    def step() -> None:
        x, peaks = batch, []
        for block in model:
            x = block(x)
            peaks.append(x[0].max() if fixed else x[0].max().item())

    return step


def unfused_elementwise(fixed: bool) -> Step:
    def chain(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        x = x @ weight
        return 0.5 * x * (1 + torch.tanh(0.8 * (x + 0.045 * x**3)))

    function, batch, weight = torch.compile(chain) if fixed else chain, tensor(32768, 2048), tensor(2048, 2048)
    return lambda: function(batch, weight)


def slow_attention(fixed: bool) -> Step:
    q, k, v = (tensor(4, 16, 4096, 64) for _ in range(3))
    if fixed:
        return lambda: functional.scaled_dot_product_attention(q, k, v)
    return lambda: torch.softmax(q @ k.transpose(-1, -2) / 8, -1) @ v


def small_batch(fixed: bool) -> Step:
    model, rows = mlp(8192, layers=2).requires_grad_(False), tensor(16, 8192)
    return lambda: [model(batch) for batch in rows.split(16 if fixed else 2)]


def memory_pressure(fixed: bool) -> Step:
    model, batch = mlp(2048), tensor(16384, 2048)
    return lambda: (train(model, batch), fixed or torch.cuda.empty_cache())


FAULTS = (
    dataloader_stall,
    fp32_no_matrix_cores,
    gemm_misalignment,
    checkpoint_recompute,
    host_device_transfer,
    launch_overhead,
    host_sync,
    unfused_elementwise,
    slow_attention,
    small_batch,
    memory_pressure,
)


def seconds(step: Step) -> float:
    start = time.perf_counter()
    for _ in range(20):
        step()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def record(step: Step, trace: Path) -> float:
    """Returns the median of five timings, after a warm-up."""
    median = statistics.median([seconds(step) for _ in range(6)][1:])
    schedule = torch.profiler.schedule(wait=0, warmup=2, active=STEPS, repeat=1)
    with torch.profiler.profile(record_shapes=True, schedule=schedule) as profiler:
        for _ in range(2 + STEPS):
            step()
            profiler.step()
    profiler.export_chrome_trace(str(trace))
    return median


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    speedups = {}
    for fault in FAULTS:
        name = fault.__name__
        before = record(fault(False), out / f"{name}.json.gz")
        speedups[name] = round(before / record(fault(True), out / f"{name}.fixed.json.gz"), 2)
        print(name, speedups[name], flush=True)
    measured = {"gpu": torch.cuda.get_device_name(), "torch": torch.__version__, "speedups": speedups}
    (out / "measured.json").write_text(json.dumps(measured, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
