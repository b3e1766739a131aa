/* The fake driver: its GPU. Work runs as soon as it can, unless fake_gpu_step drives it. A fault stops its context at
 * once, and the driver notices at the next wait. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "fake_gpu.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct stream *_Atomic streams;
static bool is_driven;

struct stream *gpu_streams(void) {
    return streams;
}

struct stream *gpu_new_stream(struct context *context, bool blocks) {
    struct stream *stream = malloc(sizeof *stream);
    pthread_mutex_lock(&mutex);
    *stream = (struct stream){.next = streams, .context = context, .blocks = blocks};
    progress_add_stream(stream);
    streams = stream;
    pthread_mutex_unlock(&mutex);
    return stream;
}

static bool is_reached(struct place place) { return !place.stream || place.stream->done >= place.count; }

static bool can_start(const struct stream *stream) {
    return stream->first && !stream->context->fault && is_reached(stream->first->after);
}

static bool can_run(const struct stream *stream) {
    const struct operation *next = stream->first;
    return can_start(stream) && (!next->waits_for || *next->waits_for) && !next->looks_left;
}

/* The ring of slots lets no more than a few kernels overlap. */
static void start(struct operation *operation) {
    for (int i = 0; operation && i < 4 && (i == 0 || operation->overlaps); i++, operation = operation->next) {
        if (operation->slot.at_start && !operation->has_started)
            *operation->slot.at_start = operation->slot.finished - 1;
        operation->has_started = true;
    }
}

static void drop_first(struct stream *stream) {
    struct operation *first = stream->first;
    stream->first = first->next;
    stream->done++;
    free(first);
}

/* Runs one operation. False if none can run. */
static bool step(void) {
    struct stream *chosen = NULL;
    int seen = 0;
    for (struct stream *stream = streams; stream && (is_driven || !chosen); stream = stream->next) {
        if (can_start(stream) && !stream->first->has_started && (!is_driven || random() % 2)) start(stream->first);
        if (can_run(stream) && (!is_driven || random() % ++seen == 0)) chosen = stream;
    }
    if (!chosen) return false;
    if (!chosen->first->has_started) start(chosen->first);
    if (chosen->first->word) *chosen->first->word = chosen->first->value;
    if (chosen->first->assertion) print_assert(chosen->first->assertion);
    chosen->context->fault = chosen->first->code ? chosen->first->code(chosen->first->words) : chosen->first->fault;
    chosen->context->dumping = dumps_begin(chosen->first->dump);
    if (chosen->context->fault && chosen->context->dumping != KERNEL_HAS_ENDED) return true;
    if (chosen->first->slot.at_end) *chosen->first->slot.at_end = chosen->first->slot.finished;
    drop_first(chosen);
    return true;
}

static void make_progress(void) {
    while (step() && !is_driven) continue;
}

void fake_gpu_step(int count) {
    pthread_mutex_lock(&mutex);
    is_driven = true;
    while (count-- > 0) step();
    pthread_mutex_unlock(&mutex);
}

static void append(struct stream *stream, struct operation operation) {
    struct operation *added = malloc(sizeof *added);
    *added = operation;
    *(stream->first ? &stream->last->next : &stream->first) = added;
    stream->last = added;
    stream->queued++;
}

static void join(struct stream *stream) {
    struct stream *legacy = stream->context->legacy;
    for (struct stream *other = streams; other && stream->blocks; other = other->next) {
        bool is_joined = other->blocks && other->context == stream->context && (stream == legacy) != (other == legacy);
        if (is_joined && other->first) append(stream, (struct operation){.after = {other, other->queued}});
    }
}

struct place gpu_queue(struct stream *stream, struct operation operation) {
    pthread_mutex_lock(&mutex);
    join(stream);
    append(stream, operation);
    struct place place = {stream, stream->queued};
    if (!is_driven) make_progress();
    pthread_mutex_unlock(&mutex);
    return place;
}

struct place gpu_place(struct stream *stream) {
    pthread_mutex_lock(&mutex);
    struct place place = {stream, stream->queued};
    pthread_mutex_unlock(&mutex);
    return place;
}

/* The operation that holds the stream up, which can be another stream's. */
static struct operation *obstacle(const struct stream *stream) {
    while (stream->first && !is_reached(stream->first->after)) stream = stream->first->after.stream;
    return stream->first;
}

int gpu_wait(struct place place, bool blocks) {
    if (!place.stream) return fake_state();
    for (struct context *context = place.stream->context;; sched_yield()) {
        pthread_mutex_lock(&mutex);
        struct operation *first = obstacle(place.stream);
        if (first && first->has_started && first->looks_left) first->looks_left--;
        make_progress();
        int code = context->dumping == CALLS_FAIL ? context->fault : 0;
        context->sticky = code;
        if (!code && !is_reached(place)) code = 600;
        pthread_mutex_unlock(&mutex);
        if (code != 600 || !blocks) return code;
    }
}

bool gpu_is_idle(void) {
    pthread_mutex_lock(&mutex);
    const struct stream *stream = streams;
    while (stream && !stream->first) stream = stream->next;
    pthread_mutex_unlock(&mutex);
    return !stream;
}

void gpu_reset(struct context *context) {
    pthread_mutex_lock(&mutex);
    for (struct stream *stream = streams; stream; stream = stream->next) {
        if (stream->context != context) continue;
        while (stream->first) drop_first(stream);
        stream->destroyed |= stream != context->legacy;
    }
    *context = (struct context){.retains = context->retains, .legacy = context->legacy};
    pthread_mutex_unlock(&mutex);
}
