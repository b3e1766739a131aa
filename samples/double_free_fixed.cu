// double_free.cu, with a buffer that cannot be copied.
#include <cstdio>

struct Buffer {
    float *data;
    Buffer() { cudaMalloc(&data, 1000 * sizeof *data); }
    Buffer(const Buffer &) = delete;
    ~Buffer() { cudaFree(data); }
};

void show(const Buffer &buffer) { puts(buffer.data ? "allocated" : "still null"); }

int main() {
    Buffer buffer;
    show(buffer);
}
