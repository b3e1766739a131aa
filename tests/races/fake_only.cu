// Cases for the fake driver alone, as with its two GPUs, or its stand-in for cuBLAS, whose handle is a stream.
#include <csignal>
#include <cstdlib>

#include "races.h"

extern "C" int cublasSgemm_v2(CUstream, int, int, int m, int n, int k, const float *alpha, const int *a, int,
                              const int *b, int, const float *beta, int *c, int);

CASE(product_of_cublas) {
    int *a = device_ints(), *b = device_ints(), *c = device_ints();
    float one = 1;
    fill<<<1, 32, 0, new_stream()>>>(b, 1);                                                              // earlier
    int status = cublasSgemm_v2(new_stream(), 0, 0, 4, 4, 4, &one, a, 4, wrong ? b : a, 4, &one, c, 4);  // later: reads
    printf("%d\n", status);
}

CASE(wait_for_another_gpu) {
    int *result = pinned_ints(), *data = device_ints();
    CUcontext first, second;
    CUevent event = new_event();
    cuCtxGetCurrent(&first);
    cuMemcpyAsync(address(result), address(data), BYTES, CU_STREAM_LEGACY);  // earlier
    cuEventRecord(event, CU_STREAM_LEGACY);
    cuDevicePrimaryCtxRetain(&second, 1);
    cuCtxSetCurrent(second);
    if (!wrong) cuStreamWaitEvent(new_stream(), event, 0);
    cuCtxSynchronize();
    printf("%d\n", result[0]);  // later: the host reads
    cuCtxSetCurrent(first);
}

CASE(copy_between_gpus_waits_for_both) {
    int *here = device_ints();
    CUcontext first, second;
    cuCtxGetCurrent(&first);
    cuDevicePrimaryCtxRetain(&second, 1);
    cuCtxSetCurrent(second);
    int *there = device_ints();
    cuMemsetD8(address(there), 1, BYTES);  // earlier
    cuCtxSetCurrent(first);
    if (!wrong) cuMemcpyDtoD(address(here), address(there), BYTES);
    cuMemcpyAsync(address(here), address(there), BYTES, nullptr);  // later: the default stream of GPU 1
}

// On a GPU these streams can share a queue, which the wait would hold for good.
CASE(flag_is_awaited_on_one_of_very_many_streams) {
    int *data = device_ints(), *out = device_ints(), *flag = device_ints();
    CUstream first = new_stream(), second = new_stream(), last = last_of_very_many(first, second);
    cuStreamWaitValue32(last, address(flag), 1, CU_STREAM_WAIT_VALUE_EQ);
    order(last, second);
    cuMemcpyDtoDAsync(address(out), address(data), 4, second);
    cuMemsetD8Async(address(data), 1, 4, first);
    cuStreamWriteValue32(first, address(flag), 1, 0);
}

CASE(copies_beside_kernels_that_do_not_meet) {
    int *data = device_ints(), *halves = device_ints();
    for (int half = 0; half < 2; half++) fill<<<1, 32, 0, new_stream()>>>(halves + half, 2);
    cuMemsetD8Async(address(data), 1, 4, new_stream());           // earlier
    cuMemsetD8Async(address(data + !wrong), 1, 4, new_stream());  // later: two streams
    if (getenv("RACES_IS_KILLED")) raise(SIGKILL);
}
