// random_streams FIRST_SEED COUNT: runs a random program for each seed, as a test that is named after it, and prints
// the seeds of those that have a race. A plain model decides that: a graph with a node for each call, in which the last
// operation must be reachable from all that it conflicts with. No operation before the last has a race.
#include <cuda.h>

#include <bitset>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

enum { SIZE = 192, NODES_MAX = 512, STREAMS = 6, EVENTS = 3 };
enum { LEGACY, PER_THREAD, FIRST_NON_BLOCKING = 4 };
enum Touch { READ, WRITE, ATOMIC };

// The first SIZE words are on the device, and the others are pinned.
using Words = std::bitset<2 * SIZE>;

struct Node {
    std::bitset<NODES_MAX> before;
    Words touched[3];
};

__global__ void touch(int *first, int stride, Touch how, int *sinks) {
    int *word = first + threadIdx.x * stride;
    if (how == WRITE) *word = 1;
    if (how == ATOMIC) atomicAdd(word, 1);
    if (how == READ && *word == -1) sinks[threadIdx.x] = 1;
}

static CUstream streams[STREAMS] = {CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
static int *device, *pinned, *sinks;

class Program {
    std::mt19937 random;
    std::vector<Node> nodes{1};
    int host = 0, last[STREAMS] = {}, recorded[EVENTS] = {};
    CUevent events[EVENTS];

    int pick(int count) { return random() % count; }

    void follow(Node &node, int earlier) const {
        node.before |= nodes[earlier].before;
        node.before.set(earlier);
    }

    // A null stream is the host.
    Node next_on(int stream) const {
        Node node;
        follow(node, host);
        for (int other = 0; other < STREAMS && stream >= 0; other++) {
            bool both_block = stream < FIRST_NON_BLOCKING && other < FIRST_NON_BLOCKING;
            if (other == stream || (both_block && (stream == LEGACY || other == LEGACY))) follow(node, last[other]);
        }
        return node;
    }

    int add(const Node &node) {
        nodes.push_back(node);
        return nodes.size() - 1;
    }

    void host_follows(const Node &node) {
        Node joined = next_on(-1);
        joined.before |= node.before;
        host = add(joined);
    }

    bool races(const Node &node) const {
        for (size_t i = 0; i < nodes.size(); i++) {
            for (int a = 0; a < 3 && !node.before[i]; a++) {
                for (int b = 0; b < 3; b++) {
                    if ((a != b || a == WRITE) && (node.touched[a] & nodes[i].touched[b]).any()) return true;
                }
            }
        }
        return false;
    }

    static void mark(Words &words, int first, int count, int stride = 1) {
        for (int i = 0; i < count; i++) words.set(first + i * stride);
    }

    static int *word(int index) { return index < SIZE ? device + index : pinned + index - SIZE; }

   public:
    explicit Program(int seed) : random(seed) {
        for (CUevent &event : events) cuEventCreate(&event, 0);
    }

    ~Program() {
        cuCtxSynchronize();
        for (CUevent event : events) cuEventDestroy(event);
    }

    void order_something() {
        int stream = pick(STREAMS), event = pick(EVENTS), kind = pick(16);
        Node node = next_on(kind < 14 ? stream : -1);
        if (kind < 6) {
            cuEventRecord(events[event], streams[stream]);
            last[stream] = recorded[event] = add(node);
        } else if (kind < 12) {
            cuStreamWaitEvent(streams[stream], events[event], 0);
            follow(node, recorded[event]);
            last[stream] = add(node);
        } else if (kind < 14) {
            while (kind == 12 && cuStreamQuery(streams[stream])) continue;
            if (kind == 13) cuStreamSynchronize(streams[stream]);
            if (stream != LEGACY) follow(node = Node(), last[stream]);
            host_follows(node);
        } else {
            while (kind == 14 && cuEventQuery(events[event])) continue;
            if (kind == 15) cuEventSynchronize(events[event]);
            follow(node, recorded[event]);
            host_follows(node);
        }
    }

    // Returns whether it races. It is then made only if that is allowed.
    bool touch_something(bool may_race) {
        int kind = pick(5), stream = kind == 4 ? -1 : pick(STREAMS), count = 1 + pick(24), stride = 1 + pick(3);
        int to = pick(SIZE - count * stride), from = pick(SIZE - count);
        Touch how = Touch(pick(kind == 4 ? 2 : 3));
        if (kind == 4 || (kind != 0 && pick(3) == 0)) to += SIZE;
        if (kind == 1 && to < SIZE && pick(2)) from += SIZE;
        Node node = next_on(stream);
        if (kind <= 1) mark(node.touched[WRITE], to, count);
        if (kind == 1) mark(node.touched[READ], from, count);
        if (kind >= 2) mark(node.touched[how], to, kind == 4 ? 1 : count, stride);
        bool is_race = races(node);
        if ((is_race && !may_race) || (node.touched[READ] & node.touched[WRITE]).any()) return false;
        if (kind == 0) cuMemsetD8Async((CUdeviceptr)word(to), 0, count * sizeof(int), streams[stream]);
        if (kind == 1)
            cuMemcpyAsync((CUdeviceptr)word(to), (CUdeviceptr)word(from), count * sizeof(int), streams[stream]);
        if (kind == 2 || kind == 3) touch<<<1, count, 0, streams[stream]>>>(word(to), stride, how, sinks);
        if (kind == 4 && how == WRITE) *(volatile int *)word(to) = 2;
        if (kind == 4 && how == READ) (void)*(volatile int *)word(to);
        (stream < 0 ? host : last[stream]) = add(node);
        return is_race;
    }

    bool run() {
        for (int left = pick(120); left > 0; left--) {
            if (pick(2)) order_something();
            if (pick(3) == 0) touch_something(false);
        }
        return touch_something(true);
    }
};

int main(int, char **argv) {
    cudaMalloc(&device, SIZE * sizeof(int));
    cudaMalloc(&sinks, SIZE * sizeof(int));
    cudaMemset(device, 0, SIZE * sizeof(int));
    cuMemHostAlloc((void **)&pinned, SIZE * sizeof(int), 0);
    for (int i = 0; i < SIZE; i++) pinned[i] = 0;
    for (int i = PER_THREAD + 1; i < STREAMS; i++) cuStreamCreate(&streams[i], i >= FIRST_NON_BLOCKING);
    cuCtxSynchronize();
    for (int seed = atoi(argv[1]); seed < atoi(argv[1]) + atoi(argv[2]); seed++) {
        setenv("CUDACHECK_TEST", std::to_string(seed).c_str(), 1);
        if (Program(seed).run()) printf("%d\n", seed);
    }
}
