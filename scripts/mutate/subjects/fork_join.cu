// A second stream computes one of two terms, in scratch memory that is allocated and freed in the order of the streams.
#include "subject.h"

const int COUNT = 128;

__global__ void scale(float *scaled, const float *values, float factor) {
    scaled[threadIdx.x] = factor * values[threadIdx.x];
}

__global__ void add(float *sums, const float *terms) { sums[threadIdx.x] += terms[threadIdx.x]; }

int main() {
    auto input = numbers<float>(COUNT, 100), result = input;
    float *values, *sums, *scratch;
    cudaStream_t trunk, branch;
    cudaEvent_t forked, joined;
    for (cudaStream_t *stream : {&trunk, &branch}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
    for (cudaEvent_t *event : {&forked, &joined}) cudaEventCreate(event);
    cudaMalloc(&sums, COUNT * sizeof(float));
    cudaMallocAsync(&values, COUNT * sizeof(float), trunk);
    cudaMemcpyAsync(values, input.data(), COUNT * sizeof(float), cudaMemcpyHostToDevice, trunk);
    cudaEventRecord(forked, trunk);
    cudaStreamWaitEvent(branch, forked);
    cudaMallocAsync(&scratch, COUNT * sizeof(float), branch);
    scale<<<1, COUNT, 0, branch>>>(scratch, values, 2);
    cudaEventRecord(joined, branch);
    scale<<<1, COUNT, 0, trunk>>>(sums, values, 3);
    cudaStreamWaitEvent(trunk, joined);
    add<<<1, COUNT, 0, trunk>>>(sums, scratch);
    cudaFreeAsync(scratch, trunk);
    cudaFreeAsync(values, trunk);
    cudaStreamSynchronize(trunk);
    cudaMemcpy(result.data(), sums, COUNT * sizeof(float), cudaMemcpyDeviceToHost);
    for (float &value : input) value *= 5;
    verify(result.data(), input);
    cudaFree(sums);
}
