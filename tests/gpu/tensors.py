"""`tensors.py CASE [ARGUMENT]` runs one case on a framework's pool. "# here: MARK" marks a line for a finding."""

import ctypes
import functools
import sys

PTX = b""".version 6.3
.target sm_52
.address_size 64
.visible .entry store_at(.param .u64 array, .param .u64 offset) {
    .reg .b64 at, more;
    ld.param.u64 at, [array];
    ld.param.u64 more, [offset];
    add.u64 at, at, more;
    st.global.u32 [at], 1;
}"""


@functools.cache
def load():
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel = (ctypes.c_void_p() for _ in range(3))
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuModuleLoadData(ctypes.byref(module), PTX)
    assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"store_at") == 0
    return cuda, kernel


def store_at(address, offset, stream=0):
    cuda, kernel = load()
    words = ctypes.c_uint64(address), ctypes.c_int64(offset)
    arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, words))
    assert cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, ctypes.c_void_p(stream), arguments, None) == 0


def in_torch(offset):
    import torch

    tensors = [torch.ones(1000, device="cuda") for _ in range(3)]  # here: in_torch
    store_at(tensors[1].data_ptr(), offset)
    torch.cuda.synchronize()


def in_large_temporary(offset):
    import torch

    load()
    _first = torch.ones(1 << 23, device="cuda")  # nothing is mapped before an expandable segment's first tensor
    temporary = torch.ones(1 << 23, device="cuda")  # here: in_large_temporary
    store_at(temporary.data_ptr(), offset + (1 << 25) - 4000 if offset >= 0 else offset)
    del temporary
    print(torch.ones(1 << 23, device="cuda").sum().item())


def in_graph(offset):
    import torch

    load()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        _first = torch.ones(1000, device="cuda")
        temporary = torch.ones(1000, device="cuda")  # here: in_graph
        store_at(temporary.data_ptr(), offset, torch.cuda.current_stream().cuda_stream)
        del temporary
        result = torch.ones(3000, device="cuda").sum()
    for _ in range(3):
        graph.replay()
    print(result.item())


def in_cupy(offset):
    import cupy

    arrays = [cupy.ones(1000, dtype="float32") for _ in range(3)]  # here: in_cupy
    store_at(arrays[1].data.ptr, offset)
    cupy.cuda.Device().synchronize()


def in_jax(offset):
    import jax

    arrays = jax.block_until_ready([jax.numpy.ones(1000) + i for i in range(3)])  # here: in_jax
    store_at(arrays[1].unsafe_buffer_pointer(), offset)
    load()[0].cuCtxSynchronize()


def after_free():
    import torch

    load()
    tensor = torch.ones(1000, device="cuda")  # here: after_free
    address = tensor.data_ptr()
    del tensor  # here: frees
    store_at(address, 8)
    torch.cuda.synchronize()


def unwritten():
    import torch

    torch.ones(1000, device="cuda")
    torch.empty(1000, device="cuda").cpu()  # here: unwritten


def statistics():
    import torch

    tensors = [torch.ones(size, device="cuda") for size in (1, 128, 1000, 100_000)]
    address = tensors.pop(1).data_ptr()
    print(torch.ones(128, device="cuda").data_ptr() == address)
    print(torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated())
    torch.cuda.reset_peak_memory_stats()
    print(torch.cuda.max_memory_allocated(), torch.cuda.memory_stats()["requested_bytes.all.current"])
    torch.cuda.memory._record_memory_history()
    tensors.append(torch.ones(7, device="cuda"))
    blocks = [block for segment in torch.cuda.memory._snapshot()["segments"] for block in segment["blocks"]]
    print(
        {block["address"] for block in blocks if block["state"] == "active_allocated"}
        == {t.data_ptr() for t in tensors}
    )
    del tensors
    torch.cuda.empty_cache()
    print(torch.cuda.memory_allocated(), torch.cuda.memory_reserved())


def cupy_statistics():
    import cupy

    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc), cupy.cuda.Stream():
        array = cupy.arange(100, dtype="float32")
        print(pool.used_bytes(), array.data.mem.size, float(cupy.sort(-array)[0]))
        del array
        print(pool.used_bytes())
        pool.free_all_blocks()
    print(pool.total_bytes())


def add_one(tensors, done):
    tensor = tensors.get()
    tensor += 1
    done.put(tensor.sum().item())


def shares():
    import torch

    context = torch.multiprocessing.get_context("spawn")
    tensors, done = context.Queue(), context.Queue()
    child = context.Process(target=add_one, args=(tensors, done))
    child.start()
    kept = [torch.full((1000,), float(i), device="cuda") for i in range(3)]
    tensors.put(kept[1])
    print(done.get(timeout=60), [tensor.sum().item() for tensor in kept])
    child.join()


def prefetches():
    import torch

    side, host, total = torch.cuda.Stream(), torch.ones(4000).pin_memory(), 0
    buffers = []
    for _ in range(20):
        torch.cuda._sleep(1_000_000)
        buffers.append(torch.empty(4000, device="cuda"))
        torch.cuda._sleep(1000)
        with torch.cuda.stream(side):
            buffers[-1].copy_(host, non_blocking=True)
        torch.cuda.current_stream().wait_stream(side)
        total = total + buffers[-1].sum()
    print(total.item())


def trains_in_graphs():
    import torch

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(33, 65), torch.nn.GELU(), torch.nn.Linear(65, 7)).cuda()
    compiled = torch.compile(model, mode="reduce-overhead", dynamic=False)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for batch in (5, 5, 5, 9, 9, 9, 5, 9):
        loss = compiled(torch.randn(batch, 33, device="cuda")).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"{loss.item():.4f}")


def captures():
    import torch

    x, dropped = torch.ones(64, 64, device="cuda"), torch.ones(9, device="cuda")
    (x @ x).sum()
    side, graphs = torch.cuda.Stream(), [torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()]
    with torch.cuda.graph(graphs[0]):
        del dropped
        y = (x @ x).relu().cumsum(0)
    with torch.cuda.graph(graphs[1], pool=graphs[0].pool()):
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            other = (x + 1) * 3
        z = (y * 2).sum()
        torch.cuda.current_stream().wait_stream(side)
        z = z + other.sum()
    for _ in range(3):
        x += 1
        for graph in graphs:
            graph.replay()
        print(z.item(), torch.ones(77, device="cuda").sum().item())


def cupy_captures():
    import cupy

    x, stream = cupy.ones(100), cupy.cuda.Stream(non_blocking=True)
    (x * 2 + 1).get()
    with stream:
        stream.begin_capture()
        y = x * 2 + 1
        graph = stream.end_capture()
        graph.launch()
    stream.synchronize()
    print(y.get().sum())


def jax_trains():
    import jax
    import numpy

    @jax.jit
    def step(weights, batch):
        return weights - 0.01 * jax.grad(lambda w: jax.numpy.tanh(batch @ w).sum())(weights)

    weights = jax.numpy.ones((33, 17)) / 50
    for i in range(300):
        weights = step(weights, jax.device_put(numpy.full((1 + i % 3, 33), i / 300, "float32")))
    print(f"{float(weights.sum()):.3f}")


def asserts(which):
    import torch
    from torch.nn import functional

    values, bad = torch.rand(4, 5, device="cuda"), torch.tensor([1, 2, 3, 9], device="cuda")
    calls = {
        "index": lambda: values[bad],
        "label": lambda: functional.cross_entropy(values, bad),
        "probability": lambda: functional.binary_cross_entropy(values + bad[3], values),
        "sample": lambda: torch.multinomial(values / (bad[3] < 9), 1),
        "gather": lambda: values.gather(1, bad[:, None]),
        "compiled": torch.compile(lambda: values[bad] * 2),
    }
    bad[3] = 0
    calls[which]()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = (calls[which]() + 1).sum()
    bad[3] = 9
    graph.replay()
    result.item()


def at_edges(case):
    globals()[case](3996)
    globals()[case](4000)
    globals()[case](-400)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
