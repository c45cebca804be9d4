import torch


def prepare(model: torch.nn.Module) -> torch.nn.Module:
    # On ROCm this flag makes MIOpen search. Older builds also need PYTORCH_MIOPEN_SUGGEST_NHWC=1.
    torch.backends.cudnn.benchmark = True
    return model.to(memory_format=torch.channels_last)
