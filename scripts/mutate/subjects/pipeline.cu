// Chunks pass through three streams: one uploads, one computes and one downloads.
#include <algorithm>

#include "subject.h"

const int CHUNKS = 3, CHUNK = 128, COUNT = CHUNKS * CHUNK;

__global__ void twice(float *data) { data[threadIdx.x] *= 2; }

int main() {
    auto input = numbers<float>(COUNT, 100);
    float *data, *host;
    cudaStream_t upload, compute, download;
    cudaEvent_t uploaded, computed;
    for (cudaStream_t *stream : {&upload, &compute, &download}) cudaStreamCreate(stream);
    for (cudaEvent_t *event : {&uploaded, &computed}) cudaEventCreate(event);
    cudaMalloc(&data, COUNT * sizeof(float));
    cudaMallocHost(&host, COUNT * sizeof(float));
    std::copy(input.begin(), input.end(), host);
    for (int at = 0; at < COUNT; at += CHUNK) {
        cudaMemcpyAsync(data + at, host + at, CHUNK * sizeof(float), cudaMemcpyHostToDevice, upload);
        cudaEventRecord(uploaded, upload);
        cudaStreamWaitEvent(compute, uploaded);
        twice<<<1, CHUNK, 0, compute>>>(data + at);
        cudaEventRecord(computed, compute);
        cudaStreamWaitEvent(download, computed);
        cudaMemcpyAsync(host + at, data + at, CHUNK * sizeof(float), cudaMemcpyDeviceToHost, download);
    }
    cudaStreamSynchronize(download);
    for (float &value : input) value *= 2;
    verify(host, input);
    cudaFree(data);
    cudaFreeHost(host);
}
