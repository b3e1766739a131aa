#include "checks/memory/lanes.h"

#include <stdlib.h>

#include "process/coverage.h"

struct lanes lanes = {.filled = TAILQ_HEAD_INITIALIZER(lanes.filled),
                      .captured = TAILQ_HEAD_INITIALIZER(lanes.captured)};

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static size_t count;

void lanes_lock(void) { mutex_lock(&mutex); }

void lanes_unlock(void) { mutex_unlock(&mutex); }

static pthread_t thread_for(const void *handle) { return handle == STREAM_PER_THREAD ? pthread_self() : 0; }

struct lane *lanes_find(void *handle, int gpu) {
    FOR_EACH_LANE(lane) {
        if (lane->handle == handle && lane->gpu == gpu && lane->thread == thread_for(handle)) return lane;
    }
    return NULL;
}

HOT struct lane *lanes_get(void *handle, int gpu) {
    struct lane *lane = lanes_find(handle, gpu);
    if (lane || count == STREAMS_MAX || !(lane = malloc(sizeof *lane))) return lane;
    *lane = (struct lane){.next = lanes.first, .handle = handle, .thread = thread_for(handle), .gpu = gpu};
    TAILQ_INIT(&lane->unfilled);
    TAILQ_INIT(&lane->unscanned);
    count++;
    lanes.first = lane;
    return lane;
}

struct queued lanes_read(const struct queued *queued) {
    lanes_lock();
    struct queued copy = *queued;
    lanes_unlock();
    return copy;
}

void watch_move(struct watch *watch, struct watches *list) {
    if (watch->list) TAILQ_REMOVE(watch->list, watch, link);
    if (list) TAILQ_INSERT_TAIL(list, watch, link);
    watch->list = list;
}

void watch_drop(struct watch *watch) {
    watch_move(watch, NULL);
    watch->context = NULL;
    if (watch->has_ended) free(watch);
}

const char WRITTEN_FIRST[] = "another stream or process could have written to them first";

void lanes_tell_unwritten(const char *reason) {
    static const char *_Atomic last_told;
    if (last_told == reason) return;
    last_told = reason;
    coverage_add_gap(reason, "uninit for some pieces of pools");
}

static void forget(void) {
    lanes.first = NULL;
    TAILQ_INIT(&lanes.filled);
    TAILQ_INIT(&lanes.captured);
    count = 0;
}

IN_FORKED_CHILD(forget)
