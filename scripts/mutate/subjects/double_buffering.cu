// Batches are summed from two buffers in turn, each of which is filled from its own pinned one.
#include <algorithm>

#include "subject.h"

const int BATCHES = 5, BATCH = 128;

__global__ void add(float *sums, const float *batch) { sums[threadIdx.x] += batch[threadIdx.x]; }

int main() {
    std::vector<float> input = numbers<float>(BATCHES * BATCH, 100), result(BATCH), expected(BATCH);
    float *staging, *buffers, *sums;
    cudaStream_t upload, compute;
    cudaEvent_t uploaded[2], consumed[2];
    for (cudaStream_t *stream : {&upload, &compute}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
    for (cudaEvent_t *event : {uploaded, uploaded + 1, consumed, consumed + 1}) cudaEventCreate(event);
    cudaMallocHost(&staging, 2 * BATCH * sizeof(float));
    cudaMalloc(&buffers, 2 * BATCH * sizeof(float));
    cudaMalloc(&sums, BATCH * sizeof(float));
    cudaMemsetAsync(sums, 0, BATCH * sizeof(float), compute);
    for (int batch = 0; batch < BATCHES; batch++) {
        int side = batch % 2, at = side * BATCH;
        if (batch >= 2) cudaEventSynchronize(uploaded[side]);
        std::copy_n(&input[batch * BATCH], BATCH, staging + at);
        if (batch >= 2) cudaStreamWaitEvent(upload, consumed[side]);
        cudaMemcpyAsync(buffers + at, staging + at, BATCH * sizeof(float), cudaMemcpyHostToDevice, upload);
        cudaEventRecord(uploaded[side], upload);
        cudaStreamWaitEvent(compute, uploaded[side]);
        add<<<1, BATCH, 0, compute>>>(sums, buffers + at);
        cudaEventRecord(consumed[side], compute);
    }
    cudaStreamSynchronize(compute);
    cudaMemcpy(result.data(), sums, BATCH * sizeof(float), cudaMemcpyDeviceToHost);
    for (int i = 0; i < BATCHES * BATCH; i++) expected[i % BATCH] += input[i];
    verify(result.data(), expected);
    cudaFreeHost(staging);
    cudaFree(buffers);
    cudaFree(sums);
}
