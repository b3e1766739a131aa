// Random programs with one fault. The variant is the seed, and each launch's grid is its number.
#include <cassert>
#include <vector>

#include "cases.h"

enum Deed { NOTHING, WILD_STORE, MISALIGNED, TRAP, ASSERT, DEEDS };

const int OPERATIONS = 320;

__global__ void act(float *data, int deed, long long cycles) {
    if (blockIdx.x != 0) return;
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
    if (deed == TRAP) __trap();
    assert(deed != ASSERT);
    *(volatile float *)((char *)data + (deed == WILD_STORE ? FAR : deed == MISALIGNED)) = 1;
}

static int pick(int count) { return rand() % count; }

static void launch(cudaStream_t stream, int number, Deed deed = NOTHING) {
    act<<<number, 1, 0, stream>>>(data, deed, pick(4) ? 0 : pick(40000));
}

static void launch_with(cudaLaunchAttributeID id, cudaStream_t stream, int number, Deed deed) {
    cudaLaunchAttribute attribute = {id};
    attribute.val.cooperative = 1;  // or whichever switch the id names
    cudaLaunchConfig_t config = {dim3(number), dim3(1), 0, stream, &attribute, 1};
    cudaLaunchKernelEx(&config, act, data, (int)deed, 0LL);
}

// The kernel with the number is at a random place, among others with a larger grid. Of two branches, it is in either.
static cudaGraphExec_t new_graph(int length, int branches, int number, Deed deed) {
    cudaStream_t streams[] = {new_stream(), new_stream()};
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaEventCreate(&event);
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    cudaEventRecord(event, streams[0]);
    cudaStreamWaitEvent(streams[1], event);
    for (int i = 0, place = pick(length); i < length; i++) {
        launch(streams[i % branches], i == place ? number : 2 * OPERATIONS, i == place ? deed : NOTHING);
        if (length > 1 && pick(8) == 0) cudaMemcpyAsync(data + 8, data + 16, 4, cudaMemcpyDefault, streams[0]);
    }
    cudaEventRecord(event, streams[1]);
    cudaStreamWaitEvent(streams[0], event);
    cudaStreamEndCapture(streams[0], &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    return executable;
}

// Some have been used, and some replaced, so that their rings stand at any place.
static std::vector<cudaStream_t> new_streams(int count) {
    std::vector<cudaStream_t> streams(count);
    for (int round = 0; round < 2; round++) {
        for (cudaStream_t &stream : streams) {
            if (round == 1 && pick(2)) continue;
            if (round == 1) cudaStreamDestroy(stream);
            cudaStreamCreateWithFlags(&stream, pick(2) ? cudaStreamNonBlocking : cudaStreamDefault);
            for (int i = pick(11); i > 0; i--) launch(stream, 1);
        }
    }
    return streams;
}

// Prints the guilty launch's number, and whether nothing else can have been running with it.
CASE(schedule) {
    char *large, *pinned;
    cudaEvent_t event;
    srand(variant + 1);
    cudaMalloc(&large, 4 << 20);
    cudaMallocHost(&pinned, 4096);
    cudaEventCreateWithFlags(&event, pick(2) ? cudaEventDisableTiming : cudaEventDefault);
    launch(nullptr, 1);
    std::vector<cudaStream_t> all = new_streams(pick(4) ? 1 + pick(40) : 600), used(pick(3) ? 1 : 2 + pick(3));
    for (cudaStream_t &stream : used)
        stream = pick(4) ? all[pick(all.size())] : pick(2) ? nullptr : cudaStreamPerThread;

    int guilty = 2 + pick(OPERATIONS - 20), form = pick(12), length = form == 0 ? 1 : 2 + pick(30);
    Deed deed = pick(2) ? WILD_STORE : Deed(1 + pick(DEEDS - 1));
    bool has_overlaps = pick(6) == 0;
    cudaGraphExec_t bad = form < 2 ? new_graph(length, length > 1 ? 1 + pick(2) : 1, guilty, deed) : nullptr;
    cudaGraphExec_t good[] = {new_graph(1, 1, 2 * OPERATIONS, NOTHING), new_graph(3, 1, 2 * OPERATIONS, NOTHING),
                              new_graph(6, 2, 2 * OPERATIONS, NOTHING)};
    cudaDeviceSynchronize();
    printf("%d %d\n", guilty, used.size() == 1 && form != 1 && !has_overlaps);
    fflush(stdout);

    if (pick(4)) act<<<1, 1, 0, used[0]>>>(data, NOTHING, 10000000);
    for (int number = 2; number < OPERATIONS; number++) {
        cudaStream_t stream = used[pick(used.size())];
        size_t size = size_t(5) << pick(18);
        Deed now = number == guilty ? deed : NOTHING;
        int kind = number == guilty ? pick(6) : pick(15);
        if (number == guilty && bad) {
            cudaGraphLaunch(bad, stream);
            continue;
        }
        if (kind == 0 && has_overlaps) {
            launch_with(cudaLaunchAttributeProgrammaticStreamSerialization, stream, number, now);
        } else if (kind == 1) {
            launch_with(cudaLaunchAttributeCooperative, stream, number, now);
        } else if (kind < 6) {
            launch(stream, number, now);
        }
        if (kind == 6) cudaMemsetAsync(large + pick(8), 1, size, stream);
        if (kind == 7) cudaMemcpyAsync(large, large + (2 << 20), size, cudaMemcpyDeviceToDevice, stream);
        if (kind == 8) cudaMemcpyAsync(pinned, large, 4096, cudaMemcpyDeviceToHost, stream);
        if (kind == 9) cudaMemset2DAsync(large, 100, 0, 61, 30, stream);
        if (kind == 10) cudaGraphLaunch(good[pick(3)], stream);
        if (kind == 11) cudaEventRecord(event, stream);
        if (kind == 12) cudaStreamWaitEvent(stream, event);
        if (kind == 13 && pick(4) == 0)
            cudaLaunchHostFunc(
                stream, [](void *) {}, nullptr);
        if (kind == 14 && pick(20) == 0) cudaStreamSynchronize(stream);
    }
}
