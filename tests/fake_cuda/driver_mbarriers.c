/* The fake driver: the barriers that lie in shared memory. */
#include "machine.h"

enum { FAILED_WAIT_WEIGHT = 16 };

/* An arrival's token is the state that it found. */
union mbarrier {
    uint64_t bits;
    struct {
        int64_t expected : 21, pending : 21, bytes : 21;
        uint64_t phase : 1;
    };
};

static union mbarrier read_state(struct thread *thread, uint64_t address) {
    return (union mbarrier){spaces_load(thread, address, sizeof(union mbarrier))};
}

static void write_state(struct thread *thread, uint64_t address, union mbarrier state) {
    spaces_store(thread, address, sizeof state, state.bits);
}

void mbarriers_count(struct thread *thread, uint64_t address, int64_t arrivals, int64_t bytes_done) {
    union mbarrier state = read_state(thread, address);
    state.pending -= arrivals;
    state.bytes -= bytes_done;
    if ((arrivals || bytes_done) && !state.pending && !state.bytes) {
        state.phase ^= 1;
        state.pending = state.expected;
    }
    write_state(thread, address, state);
}

static void test_phase(struct thread *thread, const struct step *step, uint64_t address, uint64_t given) {
    uint64_t phase = HAS(step, parity) ? given & 1 : (union mbarrier){given}.phase;
    bool is_complete = read_state(thread, address).phase != phase;
    assign(thread, step->operands, is_complete);
    if (is_complete) return;
    thread_polls(thread, FAILED_WAIT_WEIGHT);
    thread_becomes(thread, SLEEPS);
}

static void arrive(struct thread *thread, const struct step *step, uint64_t address, uint32_t given) {
    union mbarrier state = read_state(thread, address);
    int64_t arrivals = HAS(step, expect_tx) || step->operand_count < 3 ? 1 : given;
    assign(thread, step->operands, state.bits);
    if (HAS(step, arrive_drop)) state.expected -= arrivals;
    if (HAS(step, expect_tx)) state.bytes += given;
    write_state(thread, address, state);
    mbarriers_count(thread, address, arrivals, 0);
}

void mbarriers_execute(struct thread *thread, const struct step *step) {
    if (HAS(step, pending_count))
        return assign(thread, step->operands, (union mbarrier){value_at(thread, step, 1)}.pending);
    size_t at = step->instruction->has_results;
    uint64_t address = address_at(thread, step, at, 0);
    uint64_t given = value_at(thread, step, at + 1);
    int64_t count = (uint32_t)given;
    if (HAS(step, init)) return write_state(thread, address, (union mbarrier){.expected = count, .pending = count});
    if (HAS(step, inval)) return write_state(thread, address, (union mbarrier){0});
    if (HAS(step, test_wait) || HAS(step, try_wait)) return test_phase(thread, step, address, given);
    if (HAS(step, arrive) || HAS(step, arrive_drop)) return arrive(thread, step, address, count);
    mbarriers_count(thread, address, 0, HAS(step, complete_tx) ? count : -count);
}
