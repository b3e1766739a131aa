// Each access makes its predicate anew, as in CUTLASS, so none lives long in the text. ptxas computes each once, and
// keeps them all. shim/checks/kernel/yields.h says why that matters.
const int ROWS = 8;

__device__ float load_if(const float *from, int is_inside) {
    float value = 0;
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.f32 %0, [%1]; }"
                 : "+f"(value)
                 : "l"(from), "r"(is_inside));
    return value;
}

__device__ void store_if(float *to, float value, int is_inside) {
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.f32 [%1], %0; }"
                 :
                 : "f"(value), "l"(to), "r"(is_inside));
}

__device__ __forceinline__ void scale(float *out, const float *data, const float *scales, int count, float bias) {
    float values[ROWS], factors[ROWS];
    int first = blockIdx.x * ROWS;
    for (int i = 0; i < ROWS; i++) factors[i] = load_if(scales + first + i, first + i < count);
    for (int i = 0; i < ROWS; i++) values[i] = load_if(data + (first + i) * 128 + threadIdx.x, first + i < count);
    for (int i = 0; i < ROWS; i++)
        store_if(out + threadIdx.x * count + first + i, values[i] * factors[i] + bias, first + i < count);
}

__global__ void scale_rows(float *out, const float *data, const float *scales, int count) {
    scale(out, data, scales, count, 0);
}

// Only a table of jumps leads to the barrier, and the accesses are in a later block.
__global__ void scale_in_a_case(float *out, const float *data, const float *scales, int count, int mode, float x) {
    asm volatile("{ ways: .branchtargets off, on; brx.idx %0, ways; off: st.f32 [%1], %2; exit; on: }"
                 :
                 : "r"(mode), "l"(out), "f"(x));
    __syncthreads();
    if (x > 3) {
        __threadfence_block();
        x = __expf(x);
    }
    scale(out, data, scales, count, x);
}
