/* The fake driver: gives the threads of each block their turns, by rising numbers or, with FAKE_THREAD_ORDER=reverse,
 * by falling ones. */
#include <stdlib.h>

#include "machine.h"

/* A jump back takes one unit of fuel. */
enum { FUEL = 4096, FUEL_PER_POLL = 256 };

/* A block that passes both of these while nothing changes is taken to spin for ever. */
enum { IDLE_POLLS_MAX = 1 << 21, IDLE_ROUNDS_MAX = 1 << 12 };

struct machine machine;
static bool is_reversed;
static uint64_t rounds, first_idle_round;

void thread_becomes(struct thread *thread, enum thread_state state) {
    struct warp *warp = &machine.warps[thread->number / WARP];
    uint32_t lane = UINT32_C(1) << thread->number % WARP;
    warp->in[thread->state] &= ~lane;
    warp->in[state] |= lane;
    thread->state = state;
    if (state != HAS_EXITED) return;
    machine.idle_polls = 0;
    if (warp->in[HAS_EXITED] == UINT32_MAX) machine.live_warps &= ~(UINT32_C(1) << thread->number / WARP);
}

void thread_polls(struct thread *thread, unsigned weight) {
    if (thread->fuel > 0) thread->fuel -= FUEL_PER_POLL;
    if (!machine.idle_polls) first_idle_round = rounds;
    machine.idle_polls += weight;
    if (machine.idle_polls > IDLE_POLLS_MAX && rounds - first_idle_round > IDLE_ROUNDS_MAX) fault(FAULT_DEADLOCK);
}

static uint32_t take_next(uint32_t *bits) {
    uint32_t next = is_reversed ? 31 - __builtin_clz(*bits) : __builtin_ctz(*bits);
    *bits &= ~(UINT32_C(1) << next);
    return next;
}

/* False if all its lanes wait for others. */
static bool run_warp(struct warp *warp) {
    uint32_t ready = warp->in[RUNS] | warp->in[YIELDS] | warp->in[SLEEPS];
    if (!ready && !warp->in[AT_ACTIVEMASK]) return false;
    while (ready) {
        struct thread *thread = &warp->lanes[take_next(&ready)];
        thread_becomes(thread, RUNS);
        thread->fuel = FUEL;
        thread_run(thread);
    }
    barriers_settle(warp);
    warps_settle(warp);
    return true;
}

static void start_block(void *const *arguments) {
    uint32_t threads = extent_volume(machine.shape.block);
    machine.warp_count = rounded_up(threads, WARP) / WARP;
    machine.live_warps = low_bits(machine.warp_count);
    machine.idle_polls = 0;
    spaces_start_block();
    barriers_start_block();
    for (uint32_t first = 0; first < threads; first += WARP) {
        uint32_t lanes = low_bits(threads - first);
        machine.warps[first / WARP] = (struct warp){&machine.threads[first], {[RUNS] = lanes, [HAS_EXITED] = ~lanes}};
    }
    for (uint32_t i = 0; i < threads; i++) {
        machine.threads[i].number = i;
        machine.threads[i].state = RUNS;
        calls_start(&machine.threads[i], arguments);
    }
}

static void run_block(void) {
    for (; machine.live_warps; rounds++) {
        bool has_run = false;
        for (uint32_t left = machine.live_warps; left;) has_run |= run_warp(&machine.warps[take_next(&left)]);
        if (!has_run) fault(FAULT_DEADLOCK);
    }
}

static NOINLINE void run_grid(void *const *arguments) {
    for (uint64_t i = 0; i < extent_volume(machine.shape.grid); i++) {
        uint64_t rest = i;
        for (int axis = 0; axis < 3; rest /= machine.shape.grid[axis++])
            machine.block[axis] = rest % machine.shape.grid[axis];
        start_block(arguments);
        run_block();
    }
}

int interpret(const struct fake_kernel *kernel, struct launch_shape shape, void *const *arguments) {
    is_reversed = strcmp(getenv("FAKE_THREAD_ORDER") ?: "", "reverse") == 0;
    machine.program = kernel->program;
    machine.shape = shape;
    machine.launches++;
    int code = setjmp(machine.escape);
    if (!code) run_grid(arguments);
    return code;
}
