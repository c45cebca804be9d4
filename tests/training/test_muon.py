import pytest
import torch

from profilo_pipeline.training.muon import STEP_RMS, Muon, orthogonalised


@pytest.mark.parametrize("shape", [(3, 8, 40), (3, 40, 8)])
def test_a_step_keeps_the_gradients_directions_and_makes_them_alike(shape):
    gradients = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(gradients, full_matrices=False)
    torch.testing.assert_close(orthogonalised(gradients), left @ right * 40**0.5, atol=0.01, rtol=0)


def test_its_size_is_set_by_the_learning_rate_and_a_matrix_without_a_gradient_stays():
    steep, flat, level, frozen = matrices = [torch.zeros(4, 16, requires_grad=True) for _ in range(4)]
    steep.grad = torch.randn(4, 16, generator=torch.Generator().manual_seed(0))
    flat.grad, level.grad = steep.grad / 1000, torch.zeros(4, 16)
    Muon(matrices, lr=0.1).step()
    torch.testing.assert_close(steep, flat)
    assert steep.detach().square().mean().sqrt().item() == pytest.approx(0.1 * STEP_RMS, rel=0.01)
    assert (steep * steep.grad).sum() < 0
    assert not level.any()
    assert not frozen.any()


def test_a_gradient_that_is_not_finite_reaches_the_weights_and_so_the_check_of_the_loss():
    assert orthogonalised(torch.full((1, 4, 16), torch.nan)).isnan().all()
