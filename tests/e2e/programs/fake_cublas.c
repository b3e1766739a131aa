/* Stands in for cuBLAS: a product launches a kernel that has no PTX and no arguments. */
#include "fake_cuda.h"

int cublasSgemm_v2(void *stream, int transposes_a, int transposes_b, int m, int n, int k, const float *alpha,
                   const float *a, int a_stride, const float *b, int b_stride, const float *beta, float *c,
                   int c_stride) {
    static const struct fake_kernel kernel = {"sgemm"};
    return c_stride != m ? 7 : cuLaunchKernel(&kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
}
