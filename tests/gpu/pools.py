"""`pools.py FRAMEWORK` writes one float past the end of that framework's array of 1000."""

import ctypes
import sys

PTX = b""".version 6.3
.target sm_52
.address_size 64
.visible .entry store_past(.param .u64 array) {
    .reg .b64 at;
    ld.param.u64 at, [array];
    st.global.u32 [at + 4000], 1;
}"""


def from_torch():
    import torch

    array = torch.ones(1000, device="cuda")
    return array, array.data_ptr()


def from_cupy():
    import cupy

    array = cupy.ones(1000, dtype="float32")
    return array, array.data.ptr


def from_jax():
    import jax

    jax.config.update("jax_platforms", "cuda")
    array = jax.numpy.ones(1000).block_until_ready()
    return array, array.unsafe_buffer_pointer()


array, address = globals()[f"from_{sys.argv[1]}"]()
cuda = ctypes.CDLL("libcuda.so.1")
context, module, kernel, argument = (ctypes.c_void_p(value) for value in (0, 0, 0, address))
codes = [
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0),
    cuda.cuCtxSetCurrent(context),
    cuda.cuModuleLoadData(ctypes.byref(module), PTX),
    cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"store_past"),
    cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, ctypes.byref(ctypes.pointer(argument)), None),
    cuda.cuCtxSynchronize(),
]
sys.exit(max(codes))
