from torch.utils.data import DataLoader, Dataset


def loader(dataset: Dataset, batch_size: int, workers: int) -> DataLoader:
    # Raise `workers` until the wait is gone, up to the CPU cores that each GPU has.
    return DataLoader(dataset, batch_size, num_workers=workers, persistent_workers=True, pin_memory=True)
