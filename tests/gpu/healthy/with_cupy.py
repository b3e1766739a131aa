"""A correct CuPy program."""

import cupy
import numpy

N = 128
SOURCE = """
extern "C" __global__ void twice(const double *in, double *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2 * in[i];
}"""


def compare(name, actual, expected):
    numpy.testing.assert_allclose(actual.get(), expected, rtol=1e-6, atol=1e-6, err_msg=name)
    print(name, "matches NumPy")


def kernels(host):
    values = cupy.asarray(host)
    compare("elementwise", cupy.tanh(values) * 2 + 1, numpy.tanh(host) * 2 + 1)
    compare("sum", values.sum(), host.sum())
    compare("max", values.max(axis=0), host.max(axis=0))
    compare("sort", cupy.sort(values.ravel()), numpy.sort(host.ravel()))
    squares = cupy.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", "0", "squares")
    compare("ReductionKernel", squares(values, axis=1), (host * host).sum(axis=1))
    out = cupy.empty_like(values)
    cupy.RawKernel(SOURCE, "twice")((N,), (N,), (values, out, numpy.int32(N * N)))
    compare("RawKernel", out, 2 * host)


def libraries(host):
    values = cupy.asarray(host)
    compare("fft", cupy.fft.fft2(values), numpy.fft.fft2(host))
    compare("matmul", values @ values, host @ host)
    matrix = host @ host.T + N * numpy.eye(N)
    compare("solve", cupy.linalg.solve(cupy.asarray(matrix), values), numpy.linalg.solve(matrix, host))
    compare("eigvalsh", cupy.linalg.eigvalsh(cupy.asarray(matrix)), numpy.linalg.eigvalsh(matrix))


def streams(host):
    first, second = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    with first:
        doubled = cupy.asarray(host) * 2
    second.wait_event(first.record())
    with second:
        shifted = doubled + 1
    second.synchronize()
    compare("streams", shifted, host * 2 + 1)


def pool():
    own = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(own.malloc):
        for size in (1000, 1 << 20, 3 << 20, 1000):
            assert int(cupy.arange(size).sum()) == size * (size - 1) // 2
            own.free_all_blocks()
    print("the pool holds", own.total_bytes())


for part in (kernels, libraries, streams):
    part(numpy.random.default_rng(0).standard_normal((N, N)))
pool()
cupy.get_default_memory_pool().free_all_blocks()
cupy.get_default_pinned_memory_pool().free_all_blocks()
