"""Muon: each matrix moves along its momentum with all singular values made alike, so rare directions are learnt too.

torch has one from 2.9 on, but that works in bf16, which most CPUs only emulate, and on one matrix at a time.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
# Of a step, in learning rates: about that of Adam's, so that one learning rate suits both.
STEP_RMS = 0.25
# Of the largest eigenvalue. Directions below it are mostly rounding, and are not magnified.
DAMPING = 1e-4


class Muon(torch.optim.Optimizer):
    """For LoRA's matrices, which have one short side."""

    def __init__(self, params: Iterable[Any], lr: float) -> None:
        super().__init__(params, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    by_shape[matrix.shape].append(matrix)
            for matrices in by_shape.values():
                steps = orthogonalised(torch.stack([self._ahead(matrix) for matrix in matrices]))
                for matrix, step in zip(matrices, steps, strict=True):
                    matrix.sub_(step, alpha=group["lr"] * STEP_RMS)

    def _ahead(self, matrix: Tensor) -> Tensor:
        """Nesterov's momentum."""
        state = self.state[matrix]
        state["momentum"] = matrix.grad.add(state["momentum"], alpha=MOMENTUM) if state else matrix.grad.clone()
        return matrix.grad.add(state["momentum"], alpha=MOMENTUM)


def orthogonalised(matrices: Tensor) -> Tensor:
    """With entries of about 1. A matrix of zeros stays one, and one that is not finite spoils the next loss."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalised(matrices.mT).mT
    # eigh would raise on what is not finite, before the monitor can say what to do.
    values, vectors = torch.linalg.eigh((matrices @ matrices.mT).nan_to_num(0, 0, 0))
    scales = (values.clamp(min=0) + DAMPING * values[..., -1:] + 1e-30).rsqrt() * matrices.shape[-1] ** 0.5
    return (vectors * scales[..., None, :]) @ vectors.mT @ matrices
