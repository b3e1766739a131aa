/* The fake driver: the instructions in which the lanes of a warp meet. */
#include "machine.h"

/* An activemask waits for at most so many rounds, since the other lanes can be spinning until it goes on. */
enum { PATIENCE = 64 };

struct meeting {
    uint32_t lanes;
    uint64_t values[WARP];
};

static void shuffle(struct thread *thread, const struct step *step, const struct meeting *meeting) {
    int lane = (int)(thread->number % WARP);
    int given = (int)(value_at(thread, step, 2) % WARP);
    uint64_t limits = value_at(thread, step, 3);
    int segment = (int)(limits >> 8) & (WARP - 1);
    int bound = (lane & segment) | ((int)limits & (WARP - 1) & ~segment);
    int source = HAS(step, up)     ? lane - given
                 : HAS(step, down) ? lane + given
                 : HAS(step, bfly) ? lane ^ given
                                   : (lane & segment) | (given & ~segment);
    bool is_in_range = HAS(step, up) ? source >= bound : source <= bound;
    assign_results(thread, step, meeting->values[is_in_range ? source : lane], is_in_range);
}

static uint32_t lanes_with(const struct meeting *meeting, uint64_t value) {
    uint32_t lanes = 0;
    FOR_EACH_LANE(lane, meeting->lanes) lanes |= (uint32_t)(meeting->values[lane] == value) << lane;
    return lanes;
}

static uint32_t vote(const struct step *step, const struct meeting *meeting) {
    uint32_t ayes = meeting->lanes & ~lanes_with(meeting, 0);
    if (HAS(step, ballot)) return ayes;
    return HAS(step, any) ? ayes != 0 : ayes == meeting->lanes || (!HAS(step, all) && !ayes);
}

static void match(struct thread *thread, const struct step *step, const struct meeting *meeting) {
    uint32_t same = lanes_with(meeting, meeting->values[thread->number % WARP]);
    assign_results(thread, step, HAS(step, any) || same == meeting->lanes ? same : 0, same == meeting->lanes);
}

static uint64_t reduce(const struct step *step, const struct meeting *meeting) {
    uint64_t result = meeting->values[__builtin_ctz(meeting->lanes)];
    FOR_EACH_LANE(lane, meeting->lanes & (meeting->lanes - 1)) {
        result = arithmetic_combine(step, result, meeting->values[lane]);
    }
    return result;
}

/* A lane that takes no part has the value 0. */
static void meet(struct thread *threads, uint32_t lanes) {
    struct meeting meeting = {lanes};
    uint32_t leader = __builtin_ctz(lanes);
    FOR_EACH_LANE(lane, lanes) {
        const struct step *step = step_of(&threads[lane]);
        if (step->operand_count > 2) meeting.values[lane] = as_type(step->type, value_at(&threads[lane], step, 1));
    }
    FOR_EACH_LANE(lane, lanes) {
        struct thread *thread = &threads[lane];
        const struct step *step = step_of(thread);
        if (step->opcode == OP_shfl) shuffle(thread, step, &meeting);
        if (step->opcode == OP_vote) assign(thread, step->operands, vote(step, &meeting));
        if (step->opcode == OP_match) match(thread, step, &meeting);
        if (step->opcode == OP_redux) assign(thread, step->operands, reduce(step, &meeting));
        if (step->opcode == OP_elect) assign_results(thread, step, leader, lane == leader);
        if (step->opcode == OP_activemask) assign(thread, step->operands, lanes);
        thread_becomes(thread, RUNS);
    }
}

void warps_reach(struct thread *thread, const struct step *step) {
    uint32_t lane = thread->number % WARP;
    thread->patience = PATIENCE;
    if (step->opcode == OP_activemask) return thread_becomes(thread, AT_ACTIVEMASK);
    thread->awaited = value_at(thread, step, step->operand_count - 1);
    if (thread->awaited >> lane & 1) return thread_becomes(thread, AT_WARP_OPERATION);
    meet(thread - lane, UINT32_C(1) << lane);
}

/* Lanes meet if they have the same operation and the same mask, even at different instructions. */
static bool belong_together(const struct thread *a, const struct thread *b) {
    return a->awaited == b->awaited && step_of(a)->opcode == step_of(b)->opcode &&
           memcmp(step_of(a)->modifiers, step_of(b)->modifiers, sizeof step_of(a)->modifiers) == 0;
}

static void settle_operations(struct warp *warp) {
    for (uint32_t left = warp->in[AT_WARP_OPERATION]; left;) {
        const struct thread *first = &warp->lanes[__builtin_ctz(left)];
        uint32_t lanes = 0;
        FOR_EACH_LANE(lane, left) lanes |= (uint32_t)belong_together(first, &warp->lanes[lane]) << lane;
        if (lanes == (first->awaited & ~warp->in[HAS_EXITED])) meet(warp->lanes, lanes);
        left &= ~lanes;
    }
}

/* Negative if the first stands earlier in the program, with its calls taken as inlined. */
static int compare_places(const struct thread *a, const struct thread *b) {
    for (const struct frame *x = a->frames, *y = b->frames; x <= a->frame && y <= b->frame; x++, y++) {
        if (x->next != y->next) return (uintptr_t)x->next < (uintptr_t)y->next ? -1 : 1;
    }
    return 0;
}

static void meet_at_place_of(struct warp *warp, const struct thread *thread) {
    uint32_t lanes = 0;
    FOR_EACH_LANE(lane, warp->in[AT_ACTIVEMASK]) {
        lanes |= (uint32_t)(compare_places(thread, &warp->lanes[lane]) == 0) << lane;
    }
    if (lanes) meet(warp->lanes, lanes);
}

/* The earliest lanes go first, so that they can catch up with the others, as when a warp converges after a branch. */
static void settle_activemasks(struct warp *warp) {
    const struct thread *earliest = NULL;
    FOR_EACH_LANE(lane, warp->in[AT_ACTIVEMASK]) {
        struct thread *thread = &warp->lanes[lane];
        if (thread->state == AT_ACTIVEMASK && --thread->patience < 0) meet_at_place_of(warp, thread);
        if (!earliest || compare_places(thread, earliest) < 0) earliest = thread;
    }
    if (earliest && !(warp->in[RUNS] | warp->in[YIELDS])) meet_at_place_of(warp, earliest);
}

void warps_settle(struct warp *warp) {
    settle_operations(warp);
    settle_activemasks(warp);
}
