import torch
from torch.utils.checkpoint import checkpoint


def forward(layers: torch.nn.ModuleList, x: torch.Tensor, every: int = 2) -> torch.Tensor:
    # Raise `every` until memory is nearly full.
    for index, layer in enumerate(layers):
        x = checkpoint(layer, x, use_reentrant=False) if index % every == 0 else layer(x)
    return x
