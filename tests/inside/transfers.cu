// Ways to write memory that the fake driver lacks, so these need a GPU.
// check: initcheck
#include "unwritten.h"

const int BYTES = COUNT * sizeof(float);

CASE(between_the_rows_of_a_copy) {
    static float host[4][10];
    float *data = fresh(4 * 16);
    cudaMemcpy2D(data, 16 * sizeof(float), host, sizeof host[0], sizeof host[0], 4, cudaMemcpyHostToDevice);
    twice<<<1, 10>>>(new_floats(), data + 3 * 16);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, 10 + wrong>>>(new_floats(), data + 16);
}

CASE(gap_that_a_copy_of_rows_carries) {
    float *packed = fresh(4 * 10), *pitched = fresh(4 * 16);
    fill<<<1, 4 * 10 - wrong>>>(packed);
    cudaMemcpy2D(pitched, 64, packed, 40, 40, 4, cudaMemcpyDeviceToDevice);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, 10>>>(new_floats(), pitched + 3 * 16);
}

CASE(gap_through_the_nodes_of_a_capture) {
    float *first = fresh(), *second = fresh(), *out = new_floats(), *pinned;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaMallocHost(&pinned, BYTES);
    memset(pinned, 0, BYTES);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(first, 0, BYTES / 2 - wrong, stream);
    cudaMemcpyAsync(first + COUNT / 2, pinned, BYTES / 2, cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(second, first, BYTES, cudaMemcpyDeviceToDevice, stream);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, COUNT, 0, stream>>>(out, wrong ? first : second);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    for (int i = 0; i < 3; i++) cudaGraphLaunch(executable, stream);
}

CASE(written_by_the_stream_itself) {
    float *data = fresh();
    cuStreamWriteValue32(nullptr, (CUdeviceptr)data, 0x40000000, 0);
    cuMemsetD16((CUdeviceptr)(data + 1), 0x4000, 2);
    cuMemsetD32((CUdeviceptr)(data + 2), 0x40000000, 3);
    // finds uninitialized global read of 4 in twice: that nothing wrote
    twice<<<1, 5 + wrong>>>(new_floats(), data);
}

#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>

CASE(written_by_cublas_through_a_table) {
    const int SIDE = 8;
    float *input = fresh(), *inputs[] = {input, input}, *products[] = {fresh(), fresh()}, one = 1, zero = 0;
    float **factors = on_gpu(inputs, 2);
    cublasHandle_t handle;
    cublasCreate(&handle);
    fill<<<1, SIDE * SIDE>>>(input);
    // unchecked: PTX
    cublasSgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, factors, SIDE, factors, SIDE, &zero,
                       on_gpu(products, 2), SIDE, 2);
    for (float *product : products) twice<<<1, SIDE * SIDE>>>(new_floats(), product);
}
#endif
