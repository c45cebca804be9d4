from collections.abc import Iterable, Iterator

import torch


def on_gpu(batches: Iterable[torch.Tensor]) -> Iterator[torch.Tensor]:
    # The batches must be pinned: DataLoader(pin_memory=True).
    copier = torch.cuda.Stream()
    for batch in batches:
        with torch.cuda.stream(copier):
            copied = batch.to("cuda", non_blocking=True)
        torch.cuda.current_stream().wait_stream(copier)
        copied.record_stream(torch.cuda.current_stream())
        yield copied
