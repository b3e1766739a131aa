// A captured graph with two branches clears, copies and adds. It is launched twice, with new input in between.
#include <algorithm>

#include "subject.h"

const int COUNT = 128;

__global__ void add(float *sums, const float *terms) { sums[threadIdx.x] += terms[threadIdx.x]; }

int main() {
    auto input = numbers<float>(COUNT, 100), result = input;
    size_t bytes = COUNT * sizeof(float);
    float *values, *copied, *sums;
    cudaStream_t trunk, branch;
    cudaEvent_t forked, joined;
    cudaGraph_t graph;
    cudaGraphExec_t executable = nullptr;
    for (cudaStream_t *stream : {&trunk, &branch}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
    for (cudaEvent_t *event : {&forked, &joined}) cudaEventCreate(event);
    cudaMalloc(&values, bytes);
    cudaMalloc(&copied, bytes);
    cudaMalloc(&sums, bytes);
    cudaStreamBeginCapture(trunk, cudaStreamCaptureModeRelaxed);
    cudaEventRecord(forked, trunk);
    cudaStreamWaitEvent(branch, forked);
    cudaMemcpyAsync(copied, values, bytes, cudaMemcpyDeviceToDevice, branch);
    cudaEventRecord(joined, branch);
    cudaMemsetAsync(sums, 0, bytes, trunk);
    cudaStreamWaitEvent(trunk, joined);
    add<<<1, COUNT, 0, trunk>>>(sums, copied);
    if (cudaStreamEndCapture(trunk, &graph) || cudaGraphInstantiate(&executable, graph)) return 1;
    for (int turn = 0; turn < 2; turn++) {
        std::reverse(input.begin(), input.end());
        cudaMemcpyAsync(values, input.data(), bytes, cudaMemcpyHostToDevice, trunk);
        cudaGraphLaunch(executable, trunk);
        cudaStreamSynchronize(trunk);
        cudaMemcpy(result.data(), sums, bytes, cudaMemcpyDeviceToHost);
        verify(result.data(), input);
    }
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
    cudaFree(values);
    cudaFree(copied);
    cudaFree(sums);
}
