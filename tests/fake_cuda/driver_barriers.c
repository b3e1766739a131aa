/* The fake driver: a block's numbered barriers. As on the hardware, a warp arrives once all its live lanes have come,
 * and then counts as 32 threads. */
#include "machine.h"

enum { BARRIERS = 16 };

static struct barrier {
    uint32_t warps;             /* a bit for each that has arrived */
    uint32_t arrived, expected; /* in threads. It expects 0 if it waits for all */
    uint32_t voters, ayes;
} barriers[BARRIERS];

void barriers_start_block(void) { memset(barriers, 0, sizeof barriers); }

void barriers_reach(struct thread *thread, const struct step *step) {
    thread->awaited = value_at(thread, step, HAS(step, red));
    if (thread->awaited >= BARRIERS) fault(FAULT_INSTRUCTION);
    thread_becomes(thread, AT_BARRIER);
}

static void enter(struct barrier *barrier, struct thread *thread) {
    const struct step *step = step_of(thread);
    bool reduces = HAS(step, red);
    barrier->expected = step->operand_count > (reduces ? 3 : 1) ? value_at(thread, step, reduces + 1) : 0;
    barrier->voters += reduces;
    barrier->ayes += reduces && value_at(thread, step, step->operand_count - 1);
    thread_becomes(thread, HAS(step, arrive) ? RUNS : IN_BARRIER);
}

static void leave(const struct barrier *barrier, struct thread *thread) {
    const struct step *step = step_of(thread);
    uint32_t ayes = barrier->ayes;
    if (HAS(step, red))
        assign(thread, step->operands, HAS(step, popc) ? ayes : HAS(step, and) ? ayes == barrier->voters : ayes != 0);
    thread_becomes(thread, RUNS);
}

static bool is_complete(const struct barrier *barrier) {
    if (!barrier->arrived || barrier->expected > machine.warp_count * WARP) return false;
    return (barrier->expected && barrier->arrived >= barrier->expected) || !(machine.live_warps & ~barrier->warps);
}

static void release_if_complete(uint32_t number) {
    struct barrier *barrier = &barriers[number];
    if (!is_complete(barrier)) return;
    for (struct warp *warp = machine.warps; warp < machine.warps + machine.warp_count; warp++) {
        FOR_EACH_LANE(lane, warp->in[IN_BARRIER]) {
            if (warp->lanes[lane].awaited == number) leave(barrier, &warp->lanes[lane]);
        }
    }
    *barrier = (struct barrier){0};
}

void barriers_settle(struct warp *warp) {
    uint32_t lanes = warp->in[AT_BARRIER];
    if (lanes != ~warp->in[HAS_EXITED]) return;
    if (!lanes) {
        for (uint32_t number = 0; number < BARRIERS; number++) release_if_complete(number);
        return;
    }
    uint32_t number = warp->lanes[__builtin_ctz(lanes)].awaited;
    FOR_EACH_LANE(lane, lanes) {
        if (warp->lanes[lane].awaited != number) return;
    }
    FOR_EACH_LANE(lane, lanes) enter(&barriers[number], &warp->lanes[lane]);
    barriers[number].warps |= UINT32_C(1) << (warp - machine.warps);
    barriers[number].arrived += WARP;
    release_if_complete(number);
}
