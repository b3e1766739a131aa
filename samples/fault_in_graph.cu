// A graph keeps the arguments that it was captured with, here a pointer that is allocated only afterwards.
#include <cstdio>

__global__ void fill(float *data) { data[threadIdx.x] = 2; }
__global__ void twice(const float *in, float *out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

int main() {
    float *in, *out = nullptr, last = 0;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaMalloc(&in, 128 * sizeof *in);
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    fill<<<1, 128, 0, cudaStreamPerThread>>>(in);
    twice<<<1, 128, 0, cudaStreamPerThread>>>(in, out);  // mistake
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaMalloc(&out, 128 * sizeof *out);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, nullptr);
    cudaMemcpy(&last, out + 127, sizeof last, cudaMemcpyDeviceToHost);
    printf("%g\n", last);
}
