import torch


def matmul(a: torch.Tensor, b: torch.Tensor, parts: int = 32) -> torch.Tensor:
    # `parts` times as many tiles, in one batched GEMM. K must be a multiple of `parts`.
    partial = torch.bmm(a.unflatten(1, (parts, -1)).transpose(0, 1), b.unflatten(0, (parts, -1)))
    return partial.sum(0, dtype=torch.float32).to(a.dtype)
