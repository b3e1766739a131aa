// Kernels that run several times without a race before they have one. racecheck must not take that launch for a repeat.
// check: racecheck
#include <dlfcn.h>

#include "inside.h"

const int THREADS = 64, TURNS = 6;

// The last turn of the wrong run is the odd one.
#define EACH_TURN(is_odd) \
    for (int turn = 1, is_odd = 0; turn <= TURNS; cudaDeviceSynchronize(), is_odd = ++turn == TURNS && wrong)

struct Settings {
    float scale;
    int distance, others[3];
};

// Its branch on data decides nothing about shared memory.
template <bool PARTS>
__global__ void swap_by_argument(float *out, Settings settings) {
    __shared__ float tile[THREADS];
    int own = threadIdx.x;
    tile[own] = own * settings.scale;                 // here: argument_write
    float sum = tile[own ^ settings.distance] + 0.5;  // here: argument_read
    if (PARTS) __syncwarp(1u << threadIdx.x % 32);    // which takes the other kind of cells
    for (float rest = out[own]; rest > 1; rest /= 3) sum += rest;
    out[own] = sum;
}

// It says how many twins the fake driver has compiled. In the wrong run no two launches have the same shape.
CASE(repeats_with_other_arrays_and_factors) {
    for (int turn = 0; turn < TURNS; turn++, cudaDeviceSynchronize())
        swap_by_argument<false><<<1, THREADS - turn * wrong>>>(new_floats(), {turn + 1.0f, 0});
    auto compiled = (int (*)())dlsym(RTLD_DEFAULT, "fake_modules_compiled");
    if (compiled && getenv("COUNTS_TWINS")) printf("%d compiled\n", compiled());
}

CASE(member_of_an_argument_changes) {
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in argument_write and argument_read: race in shared memory
        swap_by_argument<false><<<1, THREADS>>>(new_floats(), {1, is_odd});
    }
}

CASE(argument_changes_where_masks_vary) {
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in argument_write and argument_read: race in shared memory
        swap_by_argument<true><<<1, THREADS>>>(new_floats(), {1, is_odd});
    }
}

CASE(race_in_each_launch) {
    float *out = new_floats();
    for (int turn = 0; turn < TURNS; turn++, cudaDeviceSynchronize()) {
        // finds shared-race shared read|write of 4 in argument_write and argument_read: race in shared memory
        swap_by_argument<false><<<1, THREADS>>>(out, {1, wrong});
    }
}

enum Cause { GRID, INDEXED_ARGUMENT, CONSTANT, INDEX, BRANCH, LOOP, RETURN, BARRIER, CALL };

__constant__ int constant_distance;

__device__ __noinline__ int first_of(const int *numbers) { return *numbers; }

template <Cause CAUSE>
__global__ void swap_for(float *out, const int *numbers, Settings settings) {
    __shared__ volatile float tile[THREADS];
    int other = threadIdx.x;
    if (CAUSE == GRID) other ^= blockIdx.y;
    if (CAUSE == INDEXED_ARGUMENT) other ^= settings.others[threadIdx.x % 3];
    if (CAUSE == CONSTANT) other ^= constant_distance;
    if (CAUSE == INDEX) other ^= *numbers;
    if (CAUSE == CALL) other ^= first_of(numbers);
    if (CAUSE == BRANCH && *numbers) out[threadIdx.x] = other ^= 1;
    if (CAUSE == RETURN || CAUSE == BARRIER) other ^= 1;
    for (int i = 0; CAUSE == LOOP && numbers[i]; i++) other ^= 1;
    tile[threadIdx.x] = threadIdx.x + 1;  // here: cause_write
    if (CAUSE == RETURN && !*numbers) return;
    if (CAUSE == BARRIER && !*numbers) __syncthreads();
    out[threadIdx.x] = tile[other];  // here: cause_read
}

CASE(grid_grows) {
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<GRID><<<dim3(1, 1 + is_odd), THREADS>>>(new_floats(), nullptr, {});
    }
}

CASE(element_of_an_argument_changes) {
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<INDEXED_ARGUMENT><<<1, THREADS>>>(new_floats(), nullptr, {0, 0, {0, 0, is_odd}});
    }
}

CASE(constant_changes) {
    void *distance;
    cudaGetSymbolAddress(&distance, constant_distance);
    EACH_TURN(is_odd) {
        cudaMemcpy(distance, &is_odd, sizeof is_odd, cudaMemcpyHostToDevice);
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<CONSTANT><<<1, THREADS>>>(new_floats(), nullptr, {});
    }
}

// The same arguments lead to other data.
static const int *numbers_from(int first) {
    static int *numbers = (int *)new_floats();
    cudaMemcpy(numbers, &first, sizeof first, cudaMemcpyHostToDevice);
    return numbers;
}

CASE(data_gives_the_index) {
    float *out = new_floats();
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<INDEX><<<1, THREADS>>>(out, numbers_from(is_odd), {});
    }
}

CASE(data_picks_the_branch) {
    float *out = new_floats();
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<BRANCH><<<1, THREADS>>>(out, numbers_from(is_odd), {});
    }
}

CASE(data_ends_a_loop) {
    float *out = new_floats();
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<LOOP><<<1, THREADS>>>(out, numbers_from(is_odd), {});
    }
}

CASE(data_decides_about_a_return) {
    float *out = new_floats();
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<RETURN><<<1, THREADS>>>(out, numbers_from(is_odd), {});
    }
}

CASE(data_decides_about_a_barrier) {
    float *out = new_floats();
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<BARRIER><<<1, THREADS>>>(out, numbers_from(is_odd), {});
    }
}

CASE(function_gives_the_index) {
    float *out = new_floats();
    EACH_TURN(is_odd) {
        // finds shared-race shared read|write of 4 in cause_write and cause_read: race in shared memory
        swap_for<CALL><<<1, THREADS>>>(out, numbers_from(is_odd), {});
    }
}

template <bool PARTS>
__global__ void agree(float *out, const int *numbers) {
    __shared__ int agreed;
    agreed = numbers[threadIdx.x];  // here: agree
    if (PARTS) __syncwarp(1u << threadIdx.x % 32);
    __syncthreads();
    out[threadIdx.x] = agreed;
}

CASE(equal_values_come_to_differ) {
    float *out = new_floats();
    EACH_TURN(is_odd) {
        // finds shared-race shared write of 4 in agree and agree: race in shared memory
        agree<false><<<1, THREADS>>>(out, numbers_from(is_odd));
    }
}

CASE(equal_values_come_to_differ_where_masks_vary) {
    float *out = new_floats();
    EACH_TURN(is_odd) {
        // finds shared-race shared write of 4 in agree and agree: race in shared memory
        agree<true><<<1, THREADS>>>(out, numbers_from(is_odd));
    }
}

CASE(overrun_in_a_repeat) {
    EACH_TURN(is_odd) swap_by_argument<false><<<1, THREADS>>>(new_floats(THREADS - is_odd), {1, 0});
}
