/* Within the fake driver: the state of the block that runs, and the parts that act on it. */
#pragma once

#include <setjmp.h>

#include "program.h"

#pragma GCC visibility push(hidden)

enum { BLOCK_THREADS_MAX = 1024, GARBAGE = 0xa5 };
enum { FAULT_ADDRESS = 700, FAULT_DEADLOCK = 702, FAULT_ASSERT = 710, FAULT_INSTRUCTION = 715 };
enum { FAULT_MISALIGNED = 716, FAULT_TRAP = 719 };

struct frame {
    const struct routine *routine;
    const struct step *next;
    size_t first_register;
    uint64_t base; /* on the stack, where the parameters lie too */
};

enum thread_state {
    RUNS,
    YIELDS, /* in a loop */
    SLEEPS, /* it is ready too, but no activemask waits for it */
    AT_ACTIVEMASK,
    AT_WARP_OPERATION,
    AT_BARRIER, /* it waits for the rest of its warp */
    IN_BARRIER, /* it waits for other warps */
    HAS_EXITED,
    STATE_COUNT,
};

struct thread {
    uint64_t *registers; /* of its innermost frame */
    struct frame *frame;
    enum thread_state state;
    uint32_t number;
    int fuel; /* once this is used up, it yields at a jump back */
    bool carry;

    uint32_t awaited; /* the mask of its warp operation, or the number of its barrier */
    int patience;     /* the rounds for which its activemask still waits */

    struct frame *frames;
    uint64_t *all_registers;
    unsigned char *stack;
    size_t frames_size, registers_size, stack_size; /* in bytes */
};

struct warp {
    struct thread *lanes;
    uint32_t in[STATE_COUNT]; /* the lanes in each state. Those past the block's end have exited */
};

extern struct machine {
    const struct program *program;
    struct launch_shape shape;
    uint32_t block[3];
    struct thread threads[BLOCK_THREADS_MAX];
    struct warp warps[BLOCK_THREADS_MAX / WARP];
    uint32_t warp_count, live_warps; /* the second has a bit for each */
    uint64_t time, launches;
    uint64_t idle_polls; /* since anything happened that a thread can be waiting for */
    jmp_buf escape;
} machine;

#define FOR_EACH_LANE(lane, mask) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                         \
    for (uint32_t lane##s_left = (mask), lane; lane##s_left && (lane = __builtin_ctz(lane##s_left), true); \
         lane##s_left &= lane##s_left - 1)

_Noreturn static inline void fault(int code) { longjmp(machine.escape, code); }

/* The instruction at which a thread waits. */
static inline const struct step *step_of(const struct thread *thread) { return thread->frame->next - 1; }

/* driver_scheduler.c */
void thread_becomes(struct thread *thread, enum thread_state state);
void thread_polls(struct thread *thread, unsigned weight); /* 1 for an access that only may be part of a wait */

/* driver_interpreter.c: runs a thread until its state changes. */
void thread_run(struct thread *thread);

/* driver_calls.c */
void calls_start(struct thread *thread, void *const *arguments);
void calls_enter(struct thread *thread, const struct step *step);
void calls_return(struct thread *thread);

/* driver_operands.c */
uint64_t rare_value_of(const struct thread *thread, const struct operand *operand);

static inline uint64_t value_of(const struct thread *thread, const struct operand *operand) {
    if (operand->kind == IS_REGISTER) return thread->registers[operand->index] + operand->number;
    return operand->kind == IS_CONSTANT ? operand->number : rare_value_of(thread, operand);
}

static inline uint64_t value_at(const struct thread *thread, const struct step *step, size_t index) {
    return value_of(thread, operand_at(step, index));
}

static inline void assign(struct thread *thread, const struct operand *operand, uint64_t value) {
    if (operand->kind == IS_REGISTER) thread->registers[operand->index] = value;
}

/* Sets an instruction's result, and the one after the bar if it has that. */
static inline void assign_results(struct thread *thread, const struct step *step, uint64_t first, uint64_t second) {
    assign(thread, item_at(step->operands, 0), first);
    if (item_count(step->operands) > 1) assign(thread, item_at(step->operands, 1), second);
}

/* driver_spaces.c. Addresses are generic. */
void spaces_start_block(void);
uint64_t spaces_generic(enum ptx_space space, uint64_t address);
enum ptx_space spaces_of(uint64_t address);
uint64_t spaces_allocate(uint64_t size);
unsigned char *spaces_stack(struct thread *thread, uint64_t offset, uint64_t size); /* a later call can move it */
uint64_t spaces_load(struct thread *thread, uint64_t address, size_t size);
void spaces_store(struct thread *thread, uint64_t address, size_t size, uint64_t value);

/* The same for a volatile access, which can meet one of the host's threads. */
uint64_t spaces_observe(struct thread *thread, uint64_t address, size_t size);
void spaces_publish(struct thread *thread, uint64_t address, size_t size, uint64_t value);

/* The address in an operand, which lies in the `space`th of the instruction's spaces. */
static inline uint64_t address_at(const struct thread *thread, const struct step *step, size_t index, size_t space) {
    return spaces_generic(step->spaces[space], value_at(thread, step, index));
}

/* driver_accesses.c */
void accesses_load(struct thread *thread, const struct step *step);
void accesses_store(struct thread *thread, const struct step *step);
void accesses_update(struct thread *thread, const struct step *step);
void accesses_copy(struct thread *thread, const struct step *step);

/* driver_mbarriers.c */
void mbarriers_execute(struct thread *thread, const struct step *step);
void mbarriers_count(struct thread *thread, uint64_t address, int64_t arrivals, int64_t bytes_done);

/* driver_barriers.c and driver_warps.c. Settling follows each turn of a warp, and wakes those that can go on. */
void barriers_start_block(void);
void barriers_reach(struct thread *thread, const struct step *step);
void barriers_settle(struct warp *warp);
void warps_reach(struct thread *thread, const struct step *step);
void warps_settle(struct warp *warp);

#pragma GCC visibility pop
