import torch
from torch.nn.functional import pad


def bucketed(tokens: torch.Tensor, pad_id: int, multiple: int = 128) -> torch.Tensor:
    return pad(tokens, (0, -tokens.shape[-1] % multiple), value=pad_id)
