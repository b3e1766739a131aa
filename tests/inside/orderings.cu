// The other ways in which the threads of a block order their accesses to shared memory.
// check: racecheck
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>

#include "inside.h"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

__global__ void vote_between(float *out) {
    __shared__ int tile[64];
    int i = threadIdx.x;
    tile[i] = i;
    int sum = __syncthreads_count(i % 3);
    sum += tile[63 - i];
    sum += __syncthreads_and(i < 64);
    tile[i] = sum;
    sum += __syncthreads_or(i == 5);
    out[i] = sum + tile[63 - i];
}

CASE(barriers_that_vote) { vote_between<<<1, 64>>>(new_floats()); }

template <bool WRONG>
__global__ void only_a_fence(float *out) {
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x + 1;  // here: before_fence
    WRONG ? __threadfence_block() : __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x];  // here: after_fence
}

CASE(fence_in_place_of_a_barrier) {
    // finds shared-race shared read|write of 4 in before_fence and after_fence: race in shared memory
    EITHER(only_a_fence)<<<1, 64>>>(new_floats());
}

template <bool WRONG>
__global__ void swap_with_neighbour(float *out) {
    __shared__ float tile[32];
    tile[threadIdx.x] = threadIdx.x + 1;  // here: neighbour_write
    if (!WRONG) __syncwarp();
    out[threadIdx.x] = tile[threadIdx.x ^ 1];  // here: neighbour_read
}

CASE(lanes_of_one_warp) {
    // finds shared-race shared read|write of 4 in neighbour_write and neighbour_read: race in shared memory
    EITHER(swap_with_neighbour)<<<1, 32>>>(new_floats());
}

template <bool WRONG>
__global__ void reduce_in_lockstep(float *out) {
    __shared__ volatile float tile[64];
    int i = threadIdx.x;
    tile[i] = tile[i + 32] = i + 1;
    __syncwarp();
    for (int width = 16; width > 0; width /= 2) {
        float sum = tile[i] + tile[i + width];  // here: lockstep_read
        if (!WRONG) __syncwarp();
        tile[i] = sum;  // here: lockstep_write
        if (!WRONG) __syncwarp();
    }
    if (i == 0) *out = tile[0];
}

CASE(volatile_in_place_of_a_warp_barrier) {
    // finds shared-race shared read|write of 4 in lockstep_read and lockstep_write: race in shared memory
    EITHER(reduce_in_lockstep)<<<1, 32>>>(new_floats());
}

template <bool WRONG>
__global__ void reduce_unrolled(float *out) {
    __shared__ volatile float tile[32];
    int i = threadIdx.x;
    tile[i] = i + 1;
    __syncwarp();
    if (i < 16) tile[i] += tile[i + 16];
    if (!WRONG) __syncwarp();
    if (i < 8) tile[i] += tile[i + 8];
    if (!WRONG) __syncwarp();
    if (i < 4) tile[i] += tile[i + 4];
    if (!WRONG) __syncwarp();
    if (i < 2) tile[i] += tile[i + 2];
    if (!WRONG) __syncwarp();
    if (i == 0) *out = tile[0] + tile[1];
}

// Any pair of its lines can be the one that is reported.
CASE(unrolled_reduction_in_lockstep) {
    for (int turn = 0; turn < 3; turn++) EITHER(reduce_unrolled)<<<1, 32>>>(new_floats());
}

__global__ void swap_in_groups(float *out, unsigned low_mask, unsigned high_mask, int distance) {
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x + 1;  // here: group_write
    __syncwarp(threadIdx.x % 32 < 16 ? low_mask : high_mask);
    out[threadIdx.x] = tile[threadIdx.x ^ distance];  // here: group_read
}

CASE(warp_barrier_between_two_warps) {
    // finds shared-race shared read|write of 4 in group_write and group_read: race in shared memory
    swap_in_groups<<<1, 64>>>(new_floats(), ~0u, ~0u, wrong ? 32 : 16);
}

CASE(warp_barriers_of_two_halves) {
    // finds shared-race shared read|write of 4 in group_write and group_read: race in shared memory
    swap_in_groups<<<1, 64>>>(new_floats(), 0xffff, 0xffff0000, wrong ? 16 : 8);
}

__global__ void relay(float *out, float value) {
    __shared__ float cell;
    int lane = threadIdx.x;
    if (lane == 0) cell = value;
    if (lane == 0 || lane == 1) __syncwarp(0b011);
    if (lane == 1 || lane == 2) __syncwarp(0b110);
    if (lane == 2) *out = cell;
}

CASE(ordered_through_a_third_lane) { relay<<<1, 32>>>(new_floats(), 5); }

__global__ void swap_in_tiles(float *out, int distance) {
    __shared__ float tile[64];
    auto eight = cg::tiled_partition<8>(cg::this_thread_block());
    tile[threadIdx.x] = threadIdx.x + 1;  // here: tile_write
    eight.sync();
    out[threadIdx.x] = tile[threadIdx.x ^ distance];  // here: tile_read
}

CASE(tiles_of_eight) {
    // finds shared-race shared read|write of 4 in tile_write and tile_read: race in shared memory
    swap_in_tiles<<<1, 64>>>(new_floats(), wrong ? 8 : 7);
}

__global__ void swap_in_teams(float *out, int distance) {
    __shared__ float tile[128];
    tile[threadIdx.x] = threadIdx.x + 1;  // here: team_write
    asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64) : "memory");
    out[threadIdx.x] = tile[threadIdx.x ^ distance];  // here: team_read
}

CASE(named_barriers_of_two_teams) {
    // finds shared-race shared read|write of 4 in team_write and team_read: race in shared memory
    swap_in_teams<<<1, 128>>>(new_floats(128), wrong ? 64 : 32);
}

template <bool WRONG>
__global__ void hand_over(float *out, int rounds) {
    __shared__ float tile[32];
    for (int round = 0; round < rounds; round++) {
        if (threadIdx.x < 32) {
            if (WRONG) asm volatile("bar.arrive 1, 64;" ::: "memory");
            tile[threadIdx.x] = round + 1;  // here: producer
            if (!WRONG) asm volatile("bar.arrive 1, 64;" ::: "memory");
            asm volatile("bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            out[threadIdx.x] += tile[threadIdx.x - 32];  // here: consumer
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}

CASE(arrival_before_the_write) {
    // finds shared-race shared read|write of 4 in producer and consumer: race in shared memory
    EITHER(hand_over)<<<1, 64>>>(new_floats(), 3);
}

// Without optimization, the wait of a cuda::barrier calls through a pointer, and so its kernel runs unchecked.
#ifndef __CUDACC_DEBUG__
template <bool WRONG>
__global__ void arrive_and_then_wait(float *out, int rounds) {
    __shared__ float tile[64];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0) init(&barrier, 64);
    __syncthreads();
    for (int round = 0; round < rounds; round++) {
        tile[threadIdx.x] = round * 64 + threadIdx.x + 1;  // here: before_arrival
        auto token = barrier.arrive();
        if (!WRONG) barrier.wait(std::move(token));
        out[threadIdx.x] += tile[63 - threadIdx.x];  // here: after_arrival
        if (WRONG) barrier.wait(std::move(token));
        barrier.arrive_and_wait();
    }
}

CASE(read_before_the_wait_of_a_barrier_object) {
    // finds shared-race shared read|write of 4 in before_arrival and after_arrival: race in shared memory
    EITHER(arrive_and_then_wait)<<<1, 64>>>(new_floats(), 2);
}
#endif

template <bool WAITS, bool MEETS>
__global__ void copy_and_reverse(float *out, const float *data) {
    __shared__ float tile[64];
    __pipeline_memcpy_async(&tile[threadIdx.x], &data[threadIdx.x], sizeof(float));  // here: asynchronous_copy
    __pipeline_commit();
    if (WAITS) __pipeline_wait_prior(0);
    if (MEETS) __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x] + 1;  // here: copied_read
    __pipeline_wait_prior(0);
}

CASE(asynchronous_copy_without_a_wait) {
    auto kernel = wrong ? copy_and_reverse<false, true> : copy_and_reverse<true, true>;
    // finds shared-race shared read|write of 4 in asynchronous_copy and copied_read: race in shared memory
    kernel<<<1, 64>>>(new_floats(), new_floats());
}

CASE(asynchronous_copy_without_a_barrier) {
    auto kernel = wrong ? copy_and_reverse<true, false> : copy_and_reverse<true, true>;
    // finds shared-race shared read|write of 4 in asynchronous_copy and copied_read: race in shared memory
    kernel<<<1, 64>>>(new_floats(), new_floats());
}

__global__ void copy_two_stages(float *out, const float *data, int stage) {
    __shared__ float tiles[2][32];
    for (int i = 0; i < 2; i++) {
        __pipeline_memcpy_async(&tiles[i][threadIdx.x], &data[32 * i + threadIdx.x], 4);  // here: stage_copy
        __pipeline_commit();
    }
    __pipeline_wait_prior(1);
    __syncthreads();
    out[threadIdx.x] = tiles[stage][31 - threadIdx.x] + 1;  // here: stage_read
    __pipeline_wait_prior(0);
}

CASE(stage_that_is_still_in_flight) {
    // finds shared-race shared read|write of 4 in stage_copy and stage_read: race in shared memory
    copy_two_stages<<<1, 32>>>(new_floats(), new_floats(), wrong);
}

__global__ void copy_vectors(float *out, const float4 *data, int distance) {
    __shared__ float4 vectors[32];
    __pipeline_memcpy_async(&vectors[threadIdx.x], &data[threadIdx.x], sizeof *data);  // here: vector_copy
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[threadIdx.x] = vectors[threadIdx.x ^ distance].w + 1;  // here: vector_read
}

CASE(part_of_a_neighbours_copy) {
    // finds shared-race shared read|write in vector_copy and vector_read: race in shared memory
    copy_vectors<<<1, 32>>>(new_floats(), (float4 *)new_floats(128), wrong);
}

template <bool CLEARS>
__global__ void copy_twice(float *out, const float *data, int distance, bool meets) {
    __shared__ float tile[32];
    if (CLEARS && threadIdx.x < 32) tile[31 - threadIdx.x] = 0;  // here: clear_for_copy
    if (meets) __syncthreads();
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    __pipeline_memcpy_async(&tile[lane], &data[lane + warp * distance], 4);  // here: copy_twice
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x % 32];
}

CASE(copies_from_two_sources_or_one) {
    // finds shared-race shared write of 4 in copy_twice and copy_twice: race in shared memory
    copy_twice<false><<<1, 64>>>(new_floats(), new_floats(), 32 * wrong, true);
}

CASE(copy_into_a_tile_that_is_being_cleared) {
    // finds shared-race shared write of 4 in clear_for_copy and copy_twice: race in shared memory
    copy_twice<true><<<1, 32>>>(new_floats(), new_floats(), 0, !wrong);
}

// Each warp comes to the first barrier at a place of its own.
template <bool WRONG>
__global__ void hand_over_in_roles(float *out, volatile int *flag) {
    __shared__ float message;
    if (threadIdx.x < 32) {
        asm volatile("barrier.sync 0; // producer" ::: "memory");
        if (threadIdx.x) return;
        message = *out + 7;  // here: role_write
        if (!WRONG) __threadfence();
        *flag = 1;
    } else {
        asm volatile("barrier.sync 0; // consumer" ::: "memory");
        while (!*flag) continue;
        out[threadIdx.x] = *(volatile float *)&message;  // here: role_read
    }
}

CASE(roles_with_barriers_of_their_own) {
    // finds shared-race shared read|write of 4 in role_write and role_read: race in shared memory
    EITHER(hand_over_in_roles)<<<1, 64>>>(new_floats(), (int *)new_floats());
}

__global__ void add_under_a_lock(float *out) {
    __shared__ int lock, total;
    if (threadIdx.x == 0) lock = total = 0;
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        while (atomicCAS(&lock, 0, 1)) continue;
        __threadfence_block();
        total += threadIdx.x + 1;
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    out[threadIdx.x] = total;
}

CASE(spin_lock) {
    add_under_a_lock<<<1, 96>>>(new_floats());  // gap: may poll shared memory
}

// The turns put the second warp's read between two of the first's. Without a fence they order nothing.
template <bool WRONG, bool PARTS>
__global__ void change_after_own_warp(float *out, int *turn, unsigned mask) {
    __shared__ volatile float cell;
    int lane = threadIdx.x;
    if (lane == 0) cell = 1;
    __syncthreads();
    for (int step = 0; step < 3; step++) {
        if (lane != (step == 1 ? 32 : step)) continue;
        while (*(volatile int *)turn != step) continue;
        out[lane] = cell;  // here: read_in_turn
        *(volatile int *)turn = step + 1;
    }
    WRONG ? __syncwarp(PARTS ? mask : ~0u) : __syncthreads();
    if (lane == 0) cell = 2;  // here: change_in_turn
}

CASE(reader_of_another_warp_between_two_of_the_own) {
    auto kernel = wrong ? change_after_own_warp<true, false> : change_after_own_warp<false, false>;
    // finds shared-race shared read|write of 4 in read_in_turn and change_in_turn: race in shared memory
    kernel<<<1, 64>>>(new_floats(), (int *)new_floats(), ~0u);
}

CASE(reader_of_another_warp_where_masks_vary) {
    auto kernel = wrong ? change_after_own_warp<true, true> : change_after_own_warp<false, true>;
    // finds shared-race shared read|write of 4 in read_in_turn and change_in_turn: race in shared memory
    kernel<<<1, 64>>>(new_floats(), (int *)new_floats(), ~0u);
}

// With RELAYS other lanes take the fence and the flag, and tell their warps at barriers in branches of their own.
template <bool WRONG, bool RELAYS>
__global__ void publish(float *out, volatile int *flag) {
    __shared__ float message;
    if (threadIdx.x == 0) {
        message = *out + 7;  // here: publish
        if (RELAYS) __syncwarp(3);
    }
    if (threadIdx.x == RELAYS) {
        if (RELAYS) __syncwarp(3);
        if (!WRONG) __threadfence();
        *flag = 1;
    } else if (threadIdx.x == 32 + RELAYS) {
        while (!*flag) continue;
        __threadfence();
        if (RELAYS) __syncwarp(3);
        if (!RELAYS) *out = message;  // here: receive
    } else if (threadIdx.x == 32) {
        __syncwarp(3);
        *out = message;
    }
}

CASE(flag_in_global_memory) {
    auto kernel = wrong ? publish<true, false> : publish<false, false>;
    // finds shared-race shared read|write of 4 in publish and receive: race in shared memory
    kernel<<<1, 64>>>(new_floats(), (int *)new_floats());
}

CASE(flag_that_other_lanes_raise_and_read) { publish<false, true><<<1, 64>>>(new_floats(), (int *)new_floats()); }

// One lane raises the flag for all of its warp, turn after turn.
template <bool WRONG>
__global__ void publish_for_the_warp(float *out, volatile int *flag) {
    __shared__ float messages[2][32];
    int lane = threadIdx.x % 32;
    __syncthreads();
    for (int turn = 0; turn < 2; turn++) {
        if (threadIdx.x < 32) {
            messages[turn][lane] = out[lane] + turn + lane;  // here: publish_all
            if (!WRONG || turn == 0) __syncwarp();
            if (lane == 0) __threadfence(), *flag = turn + 1;
        } else {
            while (*flag <= turn) continue;
            __threadfence();
            out[threadIdx.x] += messages[turn][lane];  // here: receive_all
        }
    }
}

CASE(fence_of_one_lane_without_a_warp_barrier) {
    // finds shared-race shared read|write of 4 in publish_all and receive_all: race in shared memory
    EITHER(publish_for_the_warp)<<<1, 64>>>(new_floats(), (int *)new_floats());
}

template <bool WRONG>
__global__ void tell_last_block(float *out, unsigned *count) {
    __shared__ bool is_last;
    __threadfence();
    if (threadIdx.x == 0) is_last = atomicInc(count, ~0u) == gridDim.x - 1;  // here: tell_last
    if (!WRONG) __syncthreads();
    if (is_last) out[threadIdx.x] = 1;  // here: hear_last
}

CASE(fence_that_is_for_other_blocks) {
    // finds shared-race shared read|write of 1 in tell_last and hear_last: race in shared memory
    EITHER(tell_last_block)<<<3, 64>>>(new_floats(), (unsigned *)new_floats());
}
