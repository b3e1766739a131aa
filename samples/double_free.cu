// A buffer that is passed by value: the copy's destructor frees the block, and then the original's does.
#include <cstdio>

struct Buffer {
    float *data;
    Buffer() { cudaMalloc(&data, 1000 * sizeof *data); }
    ~Buffer() { cudaFree(data); }  // mistake
};

void show(Buffer buffer) { puts(buffer.data ? "allocated" : "still null"); }

int main() {
    Buffer buffer;
    show(buffer);
}
