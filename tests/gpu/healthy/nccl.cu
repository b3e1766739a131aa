#include <nccl.h>

#include "healthy.h"

const int N = 100000, THREADS = 256;

static __global__ void twice(float *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N) values[i] *= 2;
}

// With one rank, each operation gives back what it was given.
int main() {
    auto host = small_integers<float>(N, 1);
    Block<float> values(host), reduced(N), broadcast(N), received(N);
    cudaStream_t stream;
    ncclUniqueId id;
    ncclComm_t communicator;
    CHECK(cudaStreamCreate(&stream));
    CHECK(ncclGetUniqueId(&id));
    CHECK(ncclCommInitRank(&communicator, 1, id, 0));

    for (int round = 0; round < 3; round++) {
        twice<<<(N + THREADS - 1) / THREADS, THREADS, 0, stream>>>(values.data);
        CHECK(cudaGetLastError());
        for (float &value : host) value *= 2;
        CHECK(ncclAllReduce(values.data, reduced.data, N, ncclFloat, ncclSum, communicator, stream));
        CHECK(ncclBroadcast(reduced.data, broadcast.data, N, ncclFloat, 0, communicator, stream));
        CHECK(ncclGroupStart());
        CHECK(ncclSend(broadcast.data, N, ncclFloat, 0, communicator, stream));
        CHECK(ncclRecv(received.data, N, ncclFloat, 0, communicator, stream));
        CHECK(ncclGroupEnd());
    }
    CHECK(cudaStreamSynchronize(stream));
    compare("all-reduce", reduced.read(), host);
    compare("broadcast", broadcast.read(), host);
    compare("send", received.read(), host);

    CHECK(ncclCommDestroy(communicator));
    CHECK(cudaStreamDestroy(stream));
}
