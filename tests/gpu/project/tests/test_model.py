"""A suite in which every test passes, though one faults the GPU."""

import pytest
import torch


@pytest.mark.parametrize("size", [4, 64])
def test_sum(size):
    assert torch.ones(size, device="cuda").sum().item() == size


def test_shape():
    table = torch.ones(8, 4, device="cuda")
    rows = torch.full((3,), 100, device="cuda")
    picked = table[rows]  # here: pytest
    assert picked.shape == (3, 4)


def test_on_the_host():
    assert torch.ones(2).sum() == 2
