import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.benchmark import Timer


def seconds(q: torch.Tensor, backend: SDPBackend = SDPBackend.FLASH_ATTENTION) -> float:
    # Try EFFICIENT_ATTENTION and CUDNN_ATTENTION too; one that this build lacks raises an error.
    with sdpa_kernel(backend):
        return Timer("torch.nn.functional.scaled_dot_product_attention(q, q, q)", globals={"q": q}).timeit(10).median
