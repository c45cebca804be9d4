import torch
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard


def shard(model: torch.nn.Module, blocks: list[torch.nn.Module]) -> None:
    # A block's weights are gathered once a step instead of twice, and all messages are BF16.
    policy = MixedPrecisionPolicy(param_dtype=torch.bfloat16, reduce_dtype=torch.bfloat16)
    for module in (*blocks, model):
        fully_shard(module, mp_policy=policy, reshard_after_forward=False)
