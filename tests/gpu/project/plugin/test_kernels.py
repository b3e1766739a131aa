"""A suite for the plug-in. Without it, each guilty test passes, and one that faults fails those after it."""

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def fill(out, start, BLOCK: tl.constexpr):
    tl.store(out + start + tl.arange(0, BLOCK), 1.0)  # here: plugin_store


def works():
    assert torch.ones(64, device="cuda").sum().item() == 64


def test_before():
    out = torch.zeros(128, device="cuda")
    fill[(1,)](out, 0, BLOCK=128)
    assert out.sum().item() == 128


def test_torch_guilty():
    table = torch.ones(8, 4, device="cuda")
    rows = torch.full((3,), 100, device="cuda")
    assert table[rows].shape == (3, 4)  # here: plugin_torch


def test_after_torch():
    works()


def test_triton_guilty():
    out = torch.zeros(128, device="cuda")
    fill[(1,)](out, 1 << 40, BLOCK=128)  # here: plugin_triton


def test_after_triton():
    works()


def test_overrun_guilty():
    out = torch.zeros(100, device="cuda")
    fill[(1,)](out, 0, BLOCK=128)


@pytest.mark.cudacheck(expect="device-fault")
def test_slow_expected():
    table = torch.ones(8, 4, device="cuda")
    rows = torch.full((3,), 100, device="cuda")
    table[rows - 100]
    torch.cuda._sleep(4_000_000_000)
    table[rows]


def test_most_memory_guilty():
    held = torch.empty(int(torch.cuda.mem_get_info()[0] * 0.6), dtype=torch.uint8, device="cuda")
    fill[(1,)](held[:512].view(torch.float32), 1 << 40, BLOCK=128)


def test_most_memory_after():
    torch.empty(int(torch.cuda.mem_get_info()[1] * 0.6), dtype=torch.uint8, device="cuda")
    works()


def test_pinned_guilty():
    """PyTorch can abort as it frees pinned memory after a fault."""
    host = torch.ones(1024).pin_memory()
    out = host.to("cuda", non_blocking=True)
    fill[(1,)](out, 1 << 40, BLOCK=128)
    with pytest.raises(RuntimeError):
        torch.cuda.synchronize()
    del host


def test_after_pinned():
    works()
