// Each branch has a barrier, and after it parts the warp until the join. shim/checks/kernel/yields.h says why that
// matters.
__global__ void join_after_barriers(float *out, const float *data, bool is_first) {
    __shared__ float last[128];
    int i = threadIdx.x;
    float own = data[i + 1], before = 1;
    if (is_first) {
        last[i] = own;
        __syncthreads();
        for (int k = 0; k < i % 3; k++) before += last[k] * before;
    } else {
        last[127 - i] = own * own;
        __syncthreads();
        if (i) before = last[i - 1];
    }
    __syncthreads();
    last[i] = before;
    __syncthreads();
    out[i] = last[127 - i];
}
