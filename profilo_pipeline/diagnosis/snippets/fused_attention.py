import torch
from torch.nn.functional import scaled_dot_product_attention


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool = False) -> torch.Tensor:
    # (batch, heads, tokens, width), in 16 bits. In transformers: from_pretrained(..., attn_implementation="sdpa").
    return scaled_dot_product_attention(q, k, v, is_causal=causal)
