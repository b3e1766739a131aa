"""Faults under PyTorch. `frameworks.py NAME` runs one."""

import sys

import torch


def in_backward():
    values = torch.ones(8, device="cuda", requires_grad=True)
    index = torch.zeros(4, dtype=torch.long, device="cuda")
    loss = values.gather(0, index).sum()
    index.data.fill_(1000)
    loss.backward()


def in_graph():
    values = torch.ones(8, device="cuda")
    index = torch.zeros(4, dtype=torch.long, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        doubled = values * 2
        picked = doubled[index]  # here: in_graph
        picked.sum()
    graph.replay()
    index.fill_(1000)
    graph.replay()


def after_other_runtimes():
    """cuBLAS and cuSOLVER each start a runtime of their own, which shuts the driver down at exit."""
    values = torch.ones(64, 64, device="cuda")
    torch.linalg.svd(values @ values)
    index = torch.full((4,), 1000, device="cuda")
    values.index_select(0, index)  # here: after_other_runtimes
    sys.exit()


def in_triton():
    import triton
    import triton.language as tl

    @triton.jit
    def gather(source, out, step):
        lanes = tl.arange(0, 64)
        values = tl.load(source + lanes + step)  # inside: in_triton
        tl.store(out + lanes, values)

    values = torch.ones(64, device="cuda")
    gather[(1,)](values, values, 1 << 34)  # here: in_triton


def healthy_cupy():
    """Its runtime is a static one, inside a library."""
    import cupy

    assert cupy.cuda.Device().attributes
    values = cupy.random.rand(64, 64)
    assert cupy.isfinite(cupy.fft.fft(cupy.linalg.inv(values @ values))).all()
    assert cupy.cuda.runtime.pointerGetAttributes(values.data.ptr).device == 0
    assert cupy.sort(cupy.asarray(values.get())).sum() > 0


globals()[sys.argv[1]]()
torch.cuda.synchronize()
