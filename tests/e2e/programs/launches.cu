// Launches as nvcc compiles them. Each fails, on the real runtime for lack of a driver and on the fake for its size.
#include <cstring>

__global__ void plain(float *data) { data[0] = 1; }
extern "C" __global__ void unmangled(float *data) { data[0] = 1; }

namespace outer {
template <typename T>
static __global__ void generic(T *data) {
    data[0] = 1;
}
}  // namespace outer

namespace {
__global__ void hidden(float *data) { data[0] = 1; }
}  // namespace

__attribute__((noinline)) void launch_last(float *data) {
    plain<<<1, 2000>>>(data);  // here: last
}

__attribute__((noinline)) void free_last(float *data) {
    cudaFree(data);  // here: free
}

int main(int, char **argv) {
    float *data = nullptr;
    auto is = [&](const char *name) { return strcmp(argv[1], name) == 0; };
    if (is("plain")) plain<<<1, 2000>>>(data);             // here: plain
    if (is("unmangled")) unmangled<<<1, 2000>>>(data);     // here: unmangled
    if (is("generic")) outer::generic<<<1, 2000>>>(data);  // here: generic
    if (is("hidden")) hidden<<<1, 2000>>>(data);           // here: hidden
    if (is("malloc")) cudaMalloc(&data, size_t(1) << 44);  // here: malloc
    if (is("last")) launch_last(data);
    if (is("free")) free_last((float *)argv);
}
