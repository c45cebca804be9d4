import torch
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import bf16_compress_hook
from torch.nn.parallel import DistributedDataParallel


def halve_messages(model: DistributedDataParallel) -> None:
    model.register_comm_hook(None, bf16_compress_hook)


def accumulate(model: DistributedDataParallel, micro_batches: list[torch.Tensor]) -> None:
    # One all-reduce, during the last backward pass. Here the model returns its loss.
    with model.no_sync():
        for batch in micro_batches[:-1]:
            (model(batch) / len(micro_batches)).backward()
    (model(micro_batches[-1]) / len(micro_batches)).backward()
