#include "stack/python.h"

#include "process/lock.h"
#include "process/thread_memory.h"
#include "stack/cpython.h"
#include "stack/depot.h"
#include "util/hash.h"

enum { DEPTH = 128, RECENT = 4096 };

static const struct python_stack no_frames;
static THREAD_LOCAL void *own;

struct recent {
    uint64_t hash;
    const struct python_stack *stack;
};

struct walk {
    struct cpython_frame frames[DEPTH];
    size_t count;
    const struct python_stack *kept;
};

static const struct python_frame *keep_frame(struct cpython_frame live) {
    const char *file = cpython_file(live);
    const char *function = cpython_function(live);
    int line = cpython_line(live);
    uint64_t key = hash_number(hash_text(hash_text(HASH_START, file), function), (uint64_t)line);
    const struct python_frame *kept = depot_find(key);
    struct python_frame *frame = kept ? NULL : depot_add(key, sizeof *frame + strlen(file) + strlen(function) + 2);
    if (!frame) return kept;
    char *after_file = stpcpy(frame->file, file) + 1;
    frame->function = memcpy(after_file, function, strlen(function) + 1);
    frame->line = line;
    frame->origin = python_origin_of(file, function);
    return frame;
}

static void keep_stack(void *data) {
    struct walk *walk = data;
    const struct python_frame *frames[DEPTH];
    uint64_t key = HASH_START;
    size_t count = 0;
    for (size_t i = 0; i < walk->count; i++) {
        if (cpython_is_shim(walk->frames[i])) continue;
        if (!(frames[count] = keep_frame(walk->frames[i]))) return;
        key = hash_mix(key, (uintptr_t)frames[count++]);
    }
    size_t size = count * sizeof(void *);
    walk->kept = depot_find(key);
    struct python_stack *stack = walk->kept ? NULL : depot_add(key, sizeof *stack + size);
    if (!stack) return;
    stack->count = count;
    memcpy(stack->frames, frames, size);
    walk->kept = stack;
}

/* Each hash has a few places, so that two stacks of one loop do not keep pushing each other out. */
static struct recent *place_for(struct recent *recent, uint64_t hash) {
    enum { WAYS = 8 };
    struct recent *first = &recent[hash % (RECENT / WAYS) * WAYS];
    for (int way = 0; way < WAYS; way++) {
        if (first[way].hash == hash || !first[way].hash) return &first[way];
    }
    static THREAD_LOCAL unsigned turn;
    return &first[turn++ % WAYS];
}

HOT NOINLINE static const struct python_stack *capture(void) {
    struct walk walk;
    uint64_t hash;
    walk.count = cpython_frames(walk.frames, DEPTH, &hash);
    if (walk.count == 0) return &no_frames;

    struct recent *recent = thread_memory(&own, RECENT * sizeof *recent, NULL);
    if (recent) recent = place_for(recent, hash);
    if (recent && recent->hash == hash) return recent->stack;
    walk.kept = NULL;
    lock_run(keep_stack, &walk);
    if (recent) *recent = (struct recent){hash, walk.kept};
    return walk.kept;
}

const struct python_stack *python_capture(void) { return cpython_is_present() ? capture() : NULL; }
