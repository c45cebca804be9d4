from collections.abc import Callable

import torch


def graphed(model: torch.nn.Module) -> Callable:
    # Fuses small kernels, then replays them all with one launch. The first calls compile, and are slow.
    return torch.compile(model, mode="reduce-overhead")
