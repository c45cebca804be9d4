import torch


def transpose_storage(layer: torch.nn.Linear) -> None:
    # The same values in the other order, for which the library picks from other kernels.
    layer.weight.data = layer.weight.data.t().contiguous().t()
