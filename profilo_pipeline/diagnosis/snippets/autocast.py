import torch


def forward(model: torch.nn.Module, batch: torch.Tensor) -> torch.Tensor:
    # Weights and the optimizer stay in FP32; call backward() outside this block.
    with torch.autocast(batch.device.type, dtype=torch.bfloat16):
        return model(batch)
