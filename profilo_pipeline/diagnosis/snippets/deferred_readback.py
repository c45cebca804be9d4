from collections.abc import Iterable

import torch


def mean_loss(losses: Iterable[torch.Tensor]) -> float:
    # One .item() at the end. Inside the loop, .item(), .cpu(), print(x) and `if x > 0` would each block.
    return torch.stack([loss.detach() for loss in losses]).mean().item()
