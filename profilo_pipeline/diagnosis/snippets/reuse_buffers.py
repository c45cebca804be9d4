import torch


def product(a: torch.Tensor, b: torch.Tensor, buffer: torch.Tensor) -> torch.Tensor:
    # And call no torch.cuda.empty_cache() in the loop: the next step must allocate all that it frees.
    return torch.mm(a, b, out=buffer)
