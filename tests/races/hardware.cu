// Cases that the fake driver cannot run.
#include <cuda/atomic>

#include "races.h"

__global__ void fill_and_let_go(int *data) {
    cudaTriggerProgrammaticLaunchCompletion();
    data[threadIdx.x] = 1;
}

__global__ void copy_after(int *to, const int *early, const int *late) {
    int first = early[threadIdx.x];
    cudaGridDependencySynchronize();
    to[threadIdx.x] = first + late[threadIdx.x];
}

static cudaLaunchConfig_t dependent(CUstream stream) {
    static cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    return {1, 32, 0, stream, &overlap, 1};
}

CASE(dependent_launch_reads_before_its_wait) {
    int *data = device_ints(), *other = device_ints(), *out = device_ints();
    cudaLaunchConfig_t config = dependent(new_stream());
    fill_and_let_go<<<1, 32, 0, config.stream>>>(data);                        // earlier
    cudaLaunchKernelEx(&config, copy_after, out, wrong ? data : other, data);  // later: cudaGridDependencySynchronize
}

CASE(dependent_launch_is_never_let_go_early) {
    int *data = device_ints(), *out = device_ints();
    cudaLaunchConfig_t config = dependent(new_stream());
    fill<<<1, 32, 0, config.stream>>>(data, 1);
    cudaLaunchKernelEx(&config, copy, out, data);
}

CASE(dependent_launch_never_waits) {
    int *data = device_ints(), *other = device_ints(), *out = device_ints();
    cudaLaunchConfig_t config = dependent(new_stream());
    fill_and_let_go<<<1, 32, 0, config.stream>>>(data);            // earlier
    cudaLaunchKernelEx(&config, copy, out, wrong ? data : other);  // later: dependent launch
}

static cudaGraphExec_t end_capture(CUstream stream) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphDestroy(graph);
    return executable;
}

CASE(capture_forks_too_early) {
    int *data = device_ints(), *result = pinned_ints();
    CUstream first = new_stream(), second = new_stream();
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    if (wrong) order(first, second);
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    if (!wrong) order(first, second);
    cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDeviceToHost, second);  // later: two branches
    order(second, first);
    cudaGraphExec_t executable = end_capture(first);
    for (int i = 0; i < 200; i++) cudaGraphLaunch(executable, first);
}

CASE(child_graph_and_update) {
    int *data = device_ints(), *other = device_ints();
    CUstream stream = new_stream();
    cudaGraphExec_t executable = nullptr;
    cudaGraphExecUpdateResultInfo info;
    for (int *target : {wrong ? other : data, wrong ? data : other}) {
        cudaGraph_t child, parent;
        cudaGraphNode_t node;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        fill<<<1, 32, 0, stream>>>(target, 1);  // earlier
        cudaStreamEndCapture(stream, &child);
        cudaGraphCreate(&parent, 0);
        cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child);
        printf("%d\n",
               executable ? cudaGraphExecUpdate(executable, parent, &info) : cudaGraphInstantiate(&executable, parent));
    }
    cudaGraphLaunch(executable, stream);
    fill<<<1, 32, 0, new_stream()>>>(data, 1);  // later: in a graph
}

CASE(host_node_between_copies) {
    int *data = device_ints(), *buffer = pinned_ints();
    CUstream stream = new_stream();
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(buffer, data, BYTES, cudaMemcpyDeviceToHost, stream);
    cudaLaunchHostFunc(
        stream, [](void *word) { *(int *)word += 1; }, buffer);
    cudaMemcpyAsync(data, buffer, BYTES, cudaMemcpyHostToDevice, stream);
    cudaGraphExec_t executable = end_capture(stream);
    for (int i = 0; i < 20; i++) cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
    printf("%d\n", *buffer);
}

CASE(host_functions_between_copies) {
    int *data = device_ints(), *buffer = pinned_ints();
    CUstream stream = new_stream();
    for (int i = 0; i < 200; i++) {
        cudaMemcpyAsync(buffer, data, BYTES, cudaMemcpyDeviceToHost, stream);
        cudaLaunchHostFunc(
            stream, [](void *word) { *(int *)word += 1; }, buffer);
        cudaMemcpyAsync(data, buffer, BYTES, cudaMemcpyHostToDevice, stream);
    }
    cudaStreamSynchronize(stream);
    printf("%d\n", *buffer);
}

CASE(green_contexts) {
    int *data = device_ints();
    CUdevResource resource;
    CUdevResourceDesc description;
    CUgreenCtx greens[2];
    CUstream streams[2];
    CUevent event = new_event();
    cuDeviceGetDevResource(0, &resource, CU_DEV_RESOURCE_TYPE_SM);
    cuDevResourceGenerateDesc(&description, &resource, 1);
    for (int i = 0; i < 2; i++) {
        cuGreenCtxCreate(&greens[i], description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
        cuGreenCtxStreamCreate(&streams[i], greens[i], CU_STREAM_NON_BLOCKING, 0);
    }
    fill<<<1, 32, 0, streams[0]>>>(data, 1);  // earlier
    printf("%d\n", cuGreenCtxRecordEvent(greens[wrong], event) | cuGreenCtxWaitEvent(greens[1], event));
    fill<<<1, 32, 0, streams[1]>>>(data, 1);  // later: two streams
}

using system_flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

__global__ void publish(int *data, int *flag) {
    *data = 42;
    system_flag(*flag).store(1, cuda::memory_order_release);
}

CASE(host_acquires_an_atomic_flag) {
    int *memory = managed_ints();
    publish<<<1, 1, 0, new_stream()>>>(memory, memory + 32);
    while (!system_flag(memory[32]).load(cuda::memory_order_acquire)) continue;
    printf("%d\n", *memory);
}

CASE(prefetch_on_the_legacy_stream) {
    int *data = device_ints(), *managed = managed_ints();
    CUstream first = new_stream(0), second = new_stream(0);
    fill<<<1, 32, 0, first>>>(data, 1);  // earlier
    if (!wrong) cudaMemPrefetchAsync(managed, BYTES, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0, 0);
    fill<<<1, 32, 0, second>>>(data, 1);  // later: two streams
}

__global__ void add_under_lock(int *lock, int *sum) {
    for (int turn = 0; atomicCAS(lock, 0, 1) && turn < 10'000'000; turn++) continue;
    __threadfence();
    *sum += 1;
    __threadfence();
    atomicExch(lock, 0);
}

// Under -G the lock's address is not known, and any flag could be it.
#ifndef __CUDACC_DEBUG__
CASE(kernels_share_a_lock) {
    int *locks[] = {device_ints(), device_ints()}, *sum = device_ints();
    add_under_lock<<<1, 1, 0, new_stream()>>>(locks[0], sum);      // earlier
    add_under_lock<<<1, 1, 0, new_stream()>>>(locks[wrong], sum);  // later: two streams
}

#endif

CASE(pipeline_of_many_chunks) {
    const size_t chunk = 1 << 18, chunks = 256;
    int *in = device_ints(chunk * chunks), *out = device_ints(chunk * chunks), *host = pinned_ints(chunk * chunks),
        *result = device_ints(chunk * chunks);
    CUstream streams[] = {new_stream(), new_stream(), new_stream(), new_stream()};
    for (size_t i = 0; i < chunks; i++) {
        CUstream stream = streams[i % 4], last = streams[(i + (wrong && i == 200)) % 4];
        host[i * chunk] = i;
        cudaMemcpyAsync(in + i * chunk, host + i * chunk, chunk * sizeof(int), cudaMemcpyDefault, stream);
        copy<<<chunk / 256, 256, 0, stream>>>(out + i * chunk, in + i * chunk);                // earlier
        cudaMemcpyAsync(result + i * chunk, out + i * chunk, chunk, cudaMemcpyDefault, last);  // later: two streams
    }
}
