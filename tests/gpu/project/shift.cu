// A test that passes, though its kernel never runs.
__global__ void shift(float *data) { data[threadIdx.x] += 1; }

int main() {
    float *data;
    cudaMalloc(&data, 2048 * sizeof *data);
    shift<<<1, 2048>>>(data);  // here: ctest
    cudaFree(data);
}
