// Barriers and warp operations on which threads do not agree. Each kernel ends by itself all the same.
// check: synccheck
#include <cooperative_groups.h>
#include <unistd.h>

#include "inside.h"

namespace cg = cooperative_groups;

// The branches differ on both sides of their barriers, so that the compiler keeps them apart.
__global__ void barrier_in_each_branch(float *out, int first_threads) {
    if (threadIdx.x < first_threads) {
        out[threadIdx.x] = 1;
        __syncthreads();  // here: then_barrier
        atomicAdd(&out[64], 1);
    } else {
        atomicAdd(&out[65], 1);
        __syncthreads();  // here: else_barrier
        out[threadIdx.x] = 2;
    }
}

CASE(warps_in_two_branches) {
    // finds barrier in then_barrier and else_barrier: different barriers
    barrier_in_each_branch<<<1, 64>>>(new_floats(), wrong ? 32 : 64);
}

__global__ void extra_barrier(float *out, int block, int first_threads) {
    float *own = &out[blockIdx.x * blockDim.x + threadIdx.x];
    if (blockIdx.x == block && threadIdx.x < first_threads) {
        *own += 1;
        __syncthreads();  // here: extra_barrier
    }
    *own += 2;
    __syncthreads();  // here: common_barrier
    *own += 3;
}

CASE(barrier_that_one_warp_skips) {
    // finds barrier in extra_barrier and common_barrier: different barriers
    extra_barrier<<<1, 96>>>(new_floats(), 0, wrong ? 64 : 96);
}

CASE(skipped_in_one_block_of_many) {
    // finds barrier in extra_barrier and common_barrier: different barriers
    extra_barrier<<<20, 64>>>(new_floats(20 * 64), 17, wrong ? 32 : 64);
}

__global__ void loop_over(float *out, int count) {
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        out[i] += 1;
        __syncthreads();  // here: barrier_in_loop
    }
    out[threadIdx.x] += 2;
    __syncthreads();  // here: barrier_after_loop
    out[threadIdx.x] += 3;
}

CASE(loops_of_unequal_length) {
    // finds barrier in barrier_in_loop and barrier_after_loop: different barriers
    loop_over<<<1, 64>>>(new_floats(192), wrong ? 160 : 192);
}

__global__ void return_early(float *out, int count) {
    if (threadIdx.x >= count) return;
    for (int round = 0; round < 3; round++) {
        out[threadIdx.x] += 1;
        __syncthreads();
        if (threadIdx.x >= count >> round) return;
        __syncwarp();
    }
}

CASE(threads_that_have_returned) { return_early<<<1, 96>>>(new_floats(), 50); }

__global__ void branch_by_block(float *out) {
    for (int round = 0; round <= blockIdx.x; round++) {
        if (blockIdx.x % 2) __syncthreads();
        out[blockIdx.x * blockDim.x + threadIdx.x] += __syncthreads_count(threadIdx.x % 2);
    }
}

CASE(blocks_that_take_different_branches) { branch_by_block<<<3, 33>>>(new_floats()); }

__global__ void meet_by_name(float *out) {
    if (threadIdx.x < 32) {
        out[threadIdx.x] = 1;
        asm volatile("bar.sync 1, 64;" ::: "memory");
    } else if (threadIdx.x < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[threadIdx.x] = out[threadIdx.x - 32];
    }
    __syncthreads();
    out[threadIdx.x] += 1;
}

CASE(named_barrier_from_two_lines) { meet_by_name<<<1, 96>>>(new_floats()); }

__global__ void meet_in_warp(float *out, int lanes, unsigned mask) {
    out[threadIdx.x] = 1;
    if (threadIdx.x < lanes) __syncwarp(mask);  // here: meet_in_warp
}

CASE(mask_without_the_caller) {
    // finds barrier in meet_in_warp: leaves out
    meet_in_warp<<<1, 32>>>(new_floats(), 16 + wrong, 0xffff);
}

CASE(full_mask_in_a_partial_warp) { meet_in_warp<<<1, 20>>>(new_floats(), 20, ~0u); }

__global__ void shuffle(float *out, unsigned low_mask, unsigned high_mask) {
    unsigned mask = threadIdx.x < 16 ? low_mask : high_mask;
    out[threadIdx.x] = __shfl_xor_sync(mask, threadIdx.x, 1);  // here: shuffle
}

CASE(shuffle_mask_without_the_caller) {
    // finds barrier in shuffle: leaves out
    shuffle<<<1, 16 + wrong>>>(new_floats(), 0xffff, 0xffff);
}

CASE(shuffle_masks_that_differ) {
    // finds barrier in shuffle: different masks
    shuffle<<<1, 32>>>(new_floats(), wrong ? ~0u : 0xffff, 0xffff0000);
}

__global__ void vote(float *out, unsigned low_mask, unsigned high_mask) {
    unsigned mask = threadIdx.x % 32 < 16 ? low_mask : high_mask;
    out[threadIdx.x] = __popc(__ballot_sync(mask, threadIdx.x % 3) & mask);  // here: vote
}

CASE(vote_masks_that_differ) {
    // finds barrier in vote: different masks
    vote<<<1, 64>>>(new_floats(), 0xffff, wrong ? ~0u : 0xffff0000);
}

__global__ void meet_from_two_branches(float *out) {
    if (threadIdx.x % 2) {
        out[threadIdx.x] = 1;
        __syncwarp();
        atomicAdd(&out[64], 1);
    } else {
        atomicAdd(&out[65], 1);
        __syncwarp();
        out[threadIdx.x] = out[threadIdx.x + 1];
    }
}

CASE(warp_barrier_from_two_lines) { meet_from_two_branches<<<1, 32>>>(new_floats()); }

__global__ void shuffle_in_groups(float *out) {
    auto four = cg::tiled_partition<4>(cg::this_thread_block());
    int value = four.shfl_down(threadIdx.x, 1);
    unsigned chosen = __ballot_sync(~0u, threadIdx.x % 3 == 0);
    if (threadIdx.x % 3 == 0) value += __shfl_sync(chosen, value, __ffs(chosen) - 1);
    out[threadIdx.x] = value;
}

CASE(masks_from_groups_and_votes) { shuffle_in_groups<<<1, 64>>>(new_floats()); }

// clang-format off
__global__ void barriers_on_one_line(float *out, int count) {
    if (threadIdx.x < count) { *out = 1; __syncthreads(); atomicAdd(&out[1], 1); } else { atomicAdd(&out[2], 1); __syncthreads(); out[3] = 2; }  // here: one_line
}
// clang-format on

CASE(two_branches_on_one_line) {
    // finds barrier in one_line and one_line: different barriers
    barriers_on_one_line<<<1, 64>>>(new_floats(), wrong ? 32 : 64);
}

// With the mistake the GPU stays busy, and the program makes no call in which cudacheck could look.
CASE(while_the_program_is_stuck) {
    float *out = new_floats();
    barrier_in_each_branch<<<1, 64>>>(out, 64);
    cudaDeviceSynchronize();
    step_fake_gpu(0);
    barrier_in_each_branch<<<1, 64>>>(out, wrong ? 32 : 64);
    barrier_in_each_branch<<<1, 64>>>(out, 64);
    step_fake_gpu(1);
    if (wrong) sleep(100);
}
