// Programs that must print the same under CHECKS as without, and have no bug but those calls that CUDA refuses.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <cub/util_allocator.cuh>
#include <vector>

#include "cases.h"

static const size_t SIZES[] = {1, 4000, 4096, 1 << 20, (2 << 20) - 100, 50 << 20};

static void show_bounds(char *block, size_t offset) {
    CUdeviceptr start = 0;
    size_t size = 0;
    cudaPointerAttributes attributes;
    show(cuMemGetAddressRange(&start, &size, (CUdeviceptr)block + offset));
    printf("%d %zu\n", (char *)start == block, size);
    show(cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, (CUdeviceptr)block + offset));
    show(cudaPointerGetAttributes(&attributes, block + offset));
    printf("%zu %d %d\n", size, attributes.type, attributes.devicePointer == block + offset);
}

CASE(sees_its_own_bounds) {
    std::vector<char> host(51 << 20);
    for (size_t size : SIZES) {
        for (bool is_pooled : {false, true}) {
            char *block;
            show(is_pooled ? cudaMallocAsync(&block, size, 0) : cudaMalloc(&block, size));
            if (!variant) show((uintptr_t)block % 256);
            show_bounds(block, size - 1);
            show(cudaMemset(block, 0, size));
            show(cudaMemset(block, 0, size + 1));
            show(cudaMemcpy(block, host.data(), size + 1, cudaMemcpyHostToDevice));
            show(cudaMemcpyAsync(host.data(), block + 1, size, size > 1 ? cudaMemcpyDefault : cudaMemcpyDeviceToHost));
            show(cudaMemcpy2D(host.data(), size, block, size, size, 2, cudaMemcpyDeviceToHost));
            show(cudaMemcpy(block + size, host.data(), 0, cudaMemcpyHostToDevice));
            show(cudaDeviceSynchronize());
            if (size > 1) show(cudaFree(block + 1));
            show(cudaFree(block));
            if (is_pooled) continue;
            show_bounds(block, 0);
            show(cudaMemcpy(block, host.data(), 1, cudaMemcpyHostToDevice));
            show(cudaFree(block));
        }
    }
    for (size_t width : {1, 100, 512, 513, 100000}) {
        char *block;
        size_t pitch;
        show(cudaMallocPitch(&block, &pitch, width, 7));
        printf("%zu %d\n", pitch, (int)((uintptr_t)block % 512));
        show_bounds(block, 0);
        show(cudaMemset2D(block, pitch, 0, width, 8));
    }
}

CASE(goes_out_of_range_in_nodes_and_batches) {
    char *block, *larger;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaMalloc(&block, 4000);
    cudaMalloc(&larger, 8000);
    cudaGraphCreate(&graph, 0);
    for (size_t size : {4000, 4004}) {
        cudaMemsetParams set = {block, 0, 0, 1, size, 1};
        CUgraphNodeParams params = {CU_GRAPH_NODE_TYPE_MEMCPY};
        CUDA_MEMCPY3D &copy = params.memcpy.copyParams;
        cuCtxGetCurrent(&params.memcpy.copyCtx);
        copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = (CUdeviceptr)larger, copy.dstDevice = (CUdeviceptr)block;
        copy.WidthInBytes = size, copy.Height = copy.Depth = 1;
        CUstreamBatchMemOpParams write = {CU_STREAM_MEM_OP_WRITE_VALUE_32};
        write.writeValue.address = (CUdeviceptr)block + size - 4;
        show(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &set));
        show(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, block, larger, size, cudaMemcpyDefault));
        show(cuGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy, params.memcpy.copyCtx));
        show(cuGraphAddNode_v2(&node, graph, nullptr, nullptr, 0, &params));
        show(cuStreamBatchMemOp(nullptr, 1, &write, 0));
    }
}

static void show_use(cudaMemPool_t pool) {
    uint64_t in_use;
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &in_use);
    show((int)in_use);
}

CASE(counts_on_its_pools) {
    cudaStream_t stream = new_stream();
    cudaMemPool_t pool;
    void *block;
    cudaDeviceGetDefaultMemPool(&pool, 0);
    for (size_t size : {4096, 20 << 20, 20 << 20, 20 << 20, 50 << 20}) {
        cudaMallocAsync(&block, size, stream);
        show_use(pool);
        cudaFreeAsync(block, stream);
        show_use(pool);
        cudaStreamSynchronize(stream);
        show_use(pool);
    }
    cudaMemPoolProps limited = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    limited.maxSize = 64 << 20;
    cudaMemPoolCreate(&pool, &limited);
    for (int i = 0; i < 4; i++) show(cudaMallocFromPoolAsync(&block, 16 << 20, pool, stream));
}

CASE(allocates_on_the_legacy_stream) {
    cudaStream_t waiter, setter;
    int *flag = new_flag();
    void *before, *between;
    cudaStreamCreate(&waiter);
    cudaStreamCreate(&setter);
    cudaMallocAsync(&before, 4000, 0);
    wait_for_host<<<1, 1, 0, waiter>>>(flag, 5);
    cudaMallocAsync(&between, 4000, 0);
    harmless<<<1, 1, 0, setter>>>(data);
    cudaStreamSynchronize(setter);
    show(cudaStreamQuery(waiter));
    *flag = 1;
}

CASE(opens_a_shared_block) {
    cudaIpcMemHandle_t handle;
    float *block;
    if (read(0, &handle, sizeof handle) != sizeof handle) return;
    show(cudaIpcOpenMemHandle((void **)&block, handle, cudaIpcMemLazyEnablePeerAccess));
    show_bounds((char *)block, 0);
    store<<<1, 1>>>(block, 0);
    store<<<1, 1>>>(block, variant - 1);
    show(cudaDeviceSynchronize());
    show(cudaIpcCloseMemHandle(block));
}

// The other process is not checked.
CASE(shares_blocks) {
    for (int count : {1000, 524288, 5000000}) {
        float *block, first, last;
        cudaIpcMemHandle_t handle;
        char command[128];
        cudaMalloc(&block, count * sizeof *block);
        cudaMemset(block, 0, count * sizeof *block);
        show(cudaIpcGetMemHandle(&handle, block));
        fflush(stdout);
        snprintf(command, sizeof command, "env -u LD_PRELOAD /proc/%d/exe opens_a_shared_block %d", getpid(), count);
        FILE *other = popen(command, "w");
        fwrite(&handle, sizeof handle, 1, other);
        pclose(other);
        cudaMemcpy(&first, block, sizeof first, cudaMemcpyDeviceToHost);
        cudaMemcpy(&last, block + count - 1, sizeof last, cudaMemcpyDeviceToHost);
        printf("%g %g\n", first, last);
        cudaFree(block);
    }
}

CASE(allocates_in_captures) {
    for (auto mode : {cudaStreamCaptureModeRelaxed, cudaStreamCaptureModeGlobal}) {
        cudaStream_t stream = new_stream();
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        float *before, *during = nullptr, *own;
        cudaMalloc(&before, 4000);
        cudaStreamBeginCapture(stream, mode);
        show(cudaMallocAsync(&own, 4000, stream));
        store<<<1, 1, 0, stream>>>(own, 999);
        show(cudaFreeAsync(own, stream));
        if (variant) show(cudaFreeAsync(before, new_stream()));
        show(cudaMalloc(&during, 4000));
        if (!variant) show(cudaFree(before));
        show(cudaFree(during));
        if (cudaStreamEndCapture(stream, &graph)) continue;
        show(cudaGraphInstantiate(&executable, graph));
        show(cudaGraphLaunch(executable, stream));
        show(cudaStreamSynchronize(stream));
    }
}

static __global__ void fill_words(int *block, size_t count, int value) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) block[i] = value;
}

static void churn(unsigned seed, int *wrong) {
    cudaStream_t stream = new_stream();
    for (int round = 0; round < 300; round++) {
        size_t count = 1 + rand_r(&seed) % (round % 50 == 49 ? 20000000 : round % 5 ? 3000 : 1000000);
        int *block, last = 0, way = rand_r(&seed) % 8;
        way < 6 ? cudaMallocAsync(&block, count * sizeof *block, stream) : cudaMalloc(&block, count * sizeof *block);
        fill_words<<<64, 256, 0, stream>>>(block, count, round);
        if (way % 2 || way == 6) {
            cudaMemcpyAsync(&last, block + count - 1, sizeof last, cudaMemcpyDeviceToHost, stream);
            cudaStreamSynchronize(stream);
            *wrong += last != round;
        }
        way == 5 || way == 6 ? cudaFree(block) : cudaFreeAsync(block, stream);
    }
    *wrong += cudaStreamSynchronize(stream) != cudaSuccess;
    cudaStreamDestroy(stream);
}

CASE(churns_from_threads) {
    int wrong[6] = {};
    std::vector<std::thread> threads;
    for (int &count : wrong) threads.emplace_back(churn, threads.size(), &count);
    for (std::thread &thread : threads) thread.join();
    for (int count : wrong) show(count);
}

// Blocks in quarantine are all that keeps the last one from fitting.
CASE(fills_the_gpu) {
    size_t before, after, total;
    std::vector<void *> blocks;
    void *block;
    cudaMemGetInfo(&before, &total);
    for (size_t size = size_t(1) << 36; size >= 2 << 20; size /= 2) {
        while (cudaMalloc(&block, size - 8192) == cudaSuccess) blocks.push_back(block);
        if (size == size_t(1) << 36) cudaMalloc(&data, 30 << 20);
    }
    cudaFree(data);
    show(cudaMalloc(&data, 30 << 20));
    cudaFree(data);
    for (void *each : blocks) cudaFree(each);
    show(cudaMallocAsync(&block, 30 << 20, 0));
    cudaFreeAsync(block, 0);
    cudaDeviceSynchronize();
    cudaMemGetInfo(&after, &total);
    show(after + (4 << 20) >= before);
}

static __global__ void fill_the_gpu_until(volatile int *flag) {
    for (long long start = clock64(); !*flag && clock64() - start < 20000000000LL;) __nanosleep(100000);
}

CASE(waits_while_the_gpu_is_full) {
    cudaStream_t busy = new_stream(), other = new_stream();
    int *flag = new_flag();
    float *block;
    load_kernels();
    store<<<1, 1, 0, other>>>(data, 0);
    fill_the_gpu_until<<<4096, 1024, 0, busy>>>(flag);
    usleep(10000);
    show(cudaMalloc(&block, 4000));
    for (int i = 0; i < 10; i++) show(cudaStreamSynchronize(other));
    show(cudaStreamQuery(busy));
    *flag = 1;
    cudaMemsetAsync(block, 0, 4000, other);
    show(cudaDeviceSynchronize());
    cudaFree(block);
    cudaFreeHost(flag);
}

struct particle {
    char tag;
    float4 position;
    alignas(64) double mass;
};

static __global__ void set_particles(particle *particles) {
    particles[threadIdx.x].tag = (char)threadIdx.x;
    particles[threadIdx.x].position = {1, 2, 3, 4};
    particles[threadIdx.x].mass = 1;
}

CASE(copies_padding) {
    static char host[1000 * sizeof(particle)];
    for (int count : {1, 2, 3, 1000}) {
        char *block;
        size_t pitch;
        cudaMalloc(&block, count * sizeof(particle));
        set_particles<<<1, count>>>((particle *)block);
        show(cudaMemcpy(host, block, count * sizeof(particle), cudaMemcpyDeviceToHost));
        cudaFree(block);
        cudaMallocPitch(&block, &pitch, 101, count / 10 + 1);
        cudaMemset2D(block, pitch, 0, 101, count / 10 + 1);
        show(cudaMemcpy(host, block, pitch * (count / 10 + 1), cudaMemcpyDeviceToHost));
        show(cudaMemcpy(host, block + 40, 300, cudaMemcpyDeviceToHost));
        cudaFree(block);
    }
}

static struct owner {
    void *block = nullptr;
    ~owner() {
        if (block) cudaFree(block);
    }
} global_owner;

CASE(keeps_blocks_on_purpose) {
    static thrust::device_vector<int> lasting(100000, 1);
    static cub::CachingDeviceAllocator pool(true);
    void *block;
    cudaMalloc(&global_owner.block, 4000);
    pool.DeviceAllocate(&block, 4000);
    pool.DeviceFree(block);
    show(thrust::host_vector<int>(lasting).back());
}
