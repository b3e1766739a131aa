// A comment "inside: KIND" marks the line that a finding of that kind names in its kernel, and "launch: KIND" the
// launch.
#include <mutex>

#include "stress.h"

__global__ void read_at(float *data, int index) {
    data[0] = data[index];  // inside: overrun
}

__global__ void twice(float *out, const float *in) {
    out[threadIdx.x] = 2 * in[threadIdx.x];  // inside: uninitialized
}

template <bool WRONG>
__global__ void rotate(float *data) {
    __shared__ float tile[2 * COUNT];
    tile[threadIdx.x] = float(threadIdx.x);  // inside: shared-race
    if (!WRONG) __syncthreads();
    data[threadIdx.x % COUNT] = tile[(threadIdx.x + COUNT) % (2 * COUNT)] > 100;  // inside: shared-race
}

__global__ void meet(float *data, unsigned first_ones) {
    if (threadIdx.x < first_ones) {
        data[threadIdx.x % COUNT] = 1;
        __syncthreads();  // inside: barrier
    } else {
        __syncthreads();  // inside: barrier
        data[threadIdx.x % COUNT] = 1;
    }
}

__global__ void divide(float *data, float divisor) {
    data[0] = data[0] / divisor;  // inside: nan
}

std::shared_mutex racing;

Mistakes::Mistakes() : streams{new_stream(), new_stream()} {
    MUST(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    for (float *&array : arrays) array = new_unwritten();
}

void Mistakes::launch(int wrong) const {
    cudaStream_t stream = streams[0];
    for (int i = wrong; i < 7; i++) count_up(arrays[i], COUNT, stream);
    twice<<<1, COUNT, 0, stream>>>(arrays[1], arrays[0]);                            // launch: uninitialized
    read_at<<<1, 1, 0, stream>>>(arrays[2], COUNT - 1 + wrong);                      // launch: overrun
    (wrong ? rotate<true> : rotate<false>)<<<1, 2 * COUNT, 0, stream>>>(arrays[3]);  // launch: shared-race
    meet<<<1, 2 * COUNT, 0, stream>>>(arrays[4], wrong ? COUNT : 0);                 // launch: barrier
    divide<<<1, 1, 0, stream>>>(arrays[5], float(!wrong));                           // launch: nan
    MUST(cuEventRecord(event, stream));
    MUST(cuStreamWaitEvent(streams[1], event, 0));
    std::lock_guard<std::shared_mutex> guard(racing);
    read_at<<<1, 1, 0, stream>>>(arrays[6], 1);
    MUST(cuEventRecord(event, stream));
    if (!wrong) MUST(cuStreamWaitEvent(streams[1], event, 0));
    read_at<<<1, 1, 0, streams[1]>>>(arrays[6], 2);  // launch: stream-race
}

void Mistakes::free() const {
    for (cudaStream_t stream : streams) MUST(cuStreamSynchronize(stream));
    for (cudaStream_t stream : streams) MUST(cuStreamDestroy(stream));
    MUST(cuEventDestroy(event));
    for (float *array : arrays) MUST(cudaFree(array));
}

void make_mistakes(int wrong) {
    Mistakes mistakes;
    mistakes.launch(wrong);
    mistakes.free();
}
