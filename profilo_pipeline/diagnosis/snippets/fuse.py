from collections.abc import Callable

import torch


def fused(block: torch.nn.Module) -> Callable:
    # One repeated block compiles far sooner than the whole model, and its copies share the result.
    return torch.compile(block)
