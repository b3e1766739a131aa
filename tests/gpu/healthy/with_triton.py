"""Triton's autotuner, with one configuration that needs more shared memory than a GPU has."""

import math

import torch
import triton
import triton.language as tl

FITTING = [
    triton.Config({"TILE": 32, "DEPTH": 32}, num_warps=2, num_stages=2),
    triton.Config({"TILE": 64, "DEPTH": 64}, num_warps=4, num_stages=3),
]
TOO_LARGE = triton.Config({"TILE": 64, "DEPTH": 256}, num_warps=4, num_stages=8)


@triton.autotune([TOO_LARGE, *FITTING], key=["n"])
@triton.jit
def matmul(left, right, out, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        a = tl.load(left + rows[:, None] * n + inner[None, :])
        b = tl.load(right + inner[:, None] * n + columns[None, :])
        total += tl.dot(a, b)
    tl.store(out + rows[:, None] * n + columns[None, :], total)


def multiply(n):
    left, right = torch.randint(-4, 5, (2, n, n)).float()
    out = torch.empty(n, n, device="cuda")
    matmul[lambda meta: (n // meta["TILE"],) * 2](left.half().cuda(), right.half().cuda(), out, n)
    timings = matmul.configs_timings
    assert [config for config in timings if math.inf in timings[config]] == [TOO_LARGE], timings
    assert torch.equal(out.cpu(), left @ right)
    print(n, out.long().sum().item())


torch.manual_seed(0)
multiply(256)
multiply(512)
