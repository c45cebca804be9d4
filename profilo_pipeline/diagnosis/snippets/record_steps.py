from collections.abc import Callable

from torch.profiler import profile, schedule


def record(step: Callable[[], object], path: str = "trace.json.gz") -> None:
    # On each rank, to a path of its own.
    with profile(record_shapes=True, schedule=schedule(wait=3, warmup=2, active=3, repeat=1)) as profiler:
        for _ in range(8):
            step()
            profiler.step()
    profiler.export_chrome_trace(path)
