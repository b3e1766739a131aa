"""`generated.py NAME` runs a kernel that a framework compiles, with one thread too many."""

import sys

COUNT = 1000
SOURCE = """extern "C" __global__ void clear(float *data) {
    data[threadIdx.x] = 0;
}"""


def from_triton():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def clear(data, BLOCK: tl.constexpr):
        at = tl.arange(0, BLOCK)
        tl.store(data + at, 0.0, at <= 1000)  # here: triton store

    clear[(1,)](torch.ones(COUNT, device="cuda"), 1024)  # here: triton
    torch.cuda.synchronize()


def from_nvrtc():
    import cupy

    kernel = cupy.RawKernel(SOURCE, "clear", options=("-lineinfo",))
    kernel((1,), (COUNT + 1,), (cupy.empty(COUNT, "float32"),))  # here: nvrtc
    cupy.cuda.Device().synchronize()


def from_cupy():
    import cupy

    clear = cupy.ElementwiseKernel("", "raw float32 data", "data[i] = 0", "clear")
    clear(cupy.empty(COUNT, "float32"), size=COUNT + 1)  # here: cupy
    cupy.cuda.Device().synchronize()


globals()[f"from_{sys.argv[1]}"]()
