/* The model's bounds, without a driver. */
#include "checks/streams/model.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <malloc.h>
#include <stdlib.h>

#include "checks/streams/event_marks.h"
#include "process/coverage.h"
#include "process/lock.h"
#include "report/findings.h"
#include "state/allocations.h"

enum { STREAMS = 2000, BUFFER = 1 << 20, CHUNK = 256 };

static struct timeline *timelines[STREAMS];

/* The unit tests do not link the process's start and end. */
void lifetime_halt_at_once(void) { abort(); }

static void set_up(void) {
    cr_redirect_stderr();
    cr_assert(model_enter());
    for (size_t i = 0; i < STREAMS; i++) timelines[i] = timelines_take(NULL, false);
    for (uintptr_t i = 1; i <= STREAMS; i++) allocations_add(&(struct allocation){i * BUFFER, BUFFER});
}

static void write_chunk(size_t stream, size_t buffer, size_t chunk) {
    struct claim claim = claim_of((buffer + 1) * BUFFER + chunk * CHUNK, CHUNK, TOUCH_WRITE);
    struct act act = {STEP_MEMSET, {"cudaMemsetAsync"}, .stream = timelines[stream]};
    model_add(timelines[stream], &act, &(struct effects){&claim, 1});
}

static void order(size_t first, size_t second) {
    event_marks_record(&timelines[first], timelines_mark(timelines[first]), (struct deed){0});
    timelines_join(timelines[second], &event_marks_find(&timelines[first])->mark, NULL);
}

static uint64_t lost(const char *what) {
    size_t count;
    uint64_t sum = 0;
    lock_acquire();
    const struct gap *gaps = coverage_gaps(&count);
    for (size_t i = 0; i < count; i++) sum += strstr(gaps[i].what, what) ? gaps[i].count : 0;
    lock_release();
    return sum;
}

/* Each buffer is handed from stream to stream, and the host never waits. */
Test(model, forgets_within_its_bounds_and_still_tells_a_race_from_none, .init = set_up) {
    size_t owners[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) owners[i] = i;
    for (long i = 0; i < (SANITIZED ? 200000 : 10000000); i++) {
        size_t buffer = (size_t)random() % STREAMS;
        if (i % 16 == 0) {
            size_t next = (size_t)random() % STREAMS;
            order(owners[buffer], next);
            owners[buffer] = next;
        }
        write_chunk(owners[buffer], buffer, (size_t)random() % 64);
    }
    cr_assert_eq(findings_error_events(), 0);
    cr_assert_gt(lost("old operations"), 0);
    if (!SANITIZED) cr_assert_lt(mallinfo2().uordblks + mallinfo2().hblkhd, 128 << 20);
    write_chunk(owners[0], 0, 0);
    write_chunk((owners[0] + 1) % STREAMS, 0, 0);
    cr_assert_eq(findings_error_events(), 1);
}

Test(model, forgets_the_oldest_uses_of_one_allocation, .init = set_up) {
    for (size_t chunk = 0; chunk < BUFFER / CHUNK; chunk++) write_chunk(chunk % 2, 0, chunk);
    write_chunk(2, 1, 0);
    write_chunk(0, 0, 0);
    cr_assert_gt(lost("the oldest of them"), 0);
    cr_assert_eq(findings_error_events(), 0);
    write_chunk(0, 0, BUFFER / CHUNK - 1);
    cr_assert_eq(findings_error_events(), 1);
}
