import torch


def predict(model: torch.nn.Module, samples: list[torch.Tensor], batch_size: int = 64) -> torch.Tensor:
    with torch.inference_mode():
        return torch.cat([model(batch) for batch in torch.stack(samples).split(batch_size)])
