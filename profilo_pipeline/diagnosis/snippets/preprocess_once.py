from pathlib import Path

import torch
from torch.utils.data import Dataset, TensorDataset


def cached(dataset: Dataset, size: int, file: Path) -> TensorDataset:
    # Decode and resize once. Leave random augmentation out of `dataset`, and do it on the GPU.
    if not file.exists():
        torch.save(torch.stack([dataset[index] for index in range(size)]), file)
    return TensorDataset(torch.load(file, mmap=True))
