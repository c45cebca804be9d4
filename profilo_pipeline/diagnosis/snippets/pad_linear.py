import torch
from torch.nn.functional import pad


def padded(layer: torch.nn.Linear, multiple: int = 64) -> torch.nn.Linear:
    # The added weights are zero, so the first out_features outputs do not change.
    more_in, more_out = -layer.in_features % multiple, -layer.out_features % multiple
    wide = torch.nn.Linear(layer.in_features + more_in, layer.out_features + more_out, layer.bias is not None)
    wide.weight.data = pad(layer.weight.data, (0, more_in, 0, more_out))
    if layer.bias is not None:
        wide.bias.data = pad(layer.bias.data, (0, more_out))
    return wide
