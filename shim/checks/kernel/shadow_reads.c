#include "checks/kernel/shadow_reads.h"

#include <stdlib.h>

#include "checks/kernel/shadowed.h"
#include "checks/kernel/violations.h"
#include "process/driver.h"
#include "state/own_calls.h"

/* A word is like the one before it, unless the edge of a span lies in either. */
static void write_by_spans(const struct shadowed *object, uintptr_t first, size_t count, uint8_t *shadow) {
    for (size_t at = 0, next; at < count; at = next) {
        uintptr_t word = first + at * SHADOW_SCALE;
        uintptr_t edge = word < object->start ? object->start : object->end;
        for (size_t i = 0; i < object->span_count; i++) {
            if (object->spans[i].start > word) edge = min_u64(edge, object->spans[i].start);
            if (object->spans[i].end > word) edge = min_u64(edge, object->spans[i].end);
        }
        next = min_u64(max_u64((edge - first) / SHADOW_SCALE, at + 1), count);
        memset(shadow + at, shadowed_byte_by_spans(object, word), next - at);
    }
}

static bool fetch(const struct shadowed *object, uintptr_t first, size_t count, uint8_t *shadow) {
    struct device *device = device_of(object->context);
    struct own_calls calls;
    uint64_t address = shadowed_shadow(object) + first / SHADOW_SCALE;
    bool is_fetched = own_calls_enter(&calls, object->context) &&
                      !DRIVER(cuMemcpyDtoHAsync_v2, shadow, address, count, device->stream) &&
                      !DRIVER(cuStreamSynchronize, device->stream);
    own_calls_leave(&calls);
    return is_fetched;
}

/* A stray write that has not been read yet can have written it. */
static struct shadow_answer read_shadow(const struct shadow_question *question) {
    struct shadow_answer answer = {0};
    if (question->has_finished) violations_collect(NULL, false);
    if (!shadowed_exist() || !shadowed_try_lock()) return answer;
    struct shadowed *object = shadowed_find(question->start, question->start + 1);
    bool is_inside = object && question->end <= object->end && object->clock <= question->clock;
    uintptr_t first = question->start - question->start % SHADOW_SCALE;
    size_t count = rounded_up(question->end - first, SHADOW_SCALE) / SHADOW_SCALE;
    answer.is_later = is_inside && object->memory && !question->has_finished;
    answer.shadow = is_inside && !answer.is_later ? malloc(count) : NULL;
    if (answer.shadow && !object->memory) write_by_spans(object, first, count, answer.shadow);
    bool is_lost = answer.shadow && object->memory && !fetch(object, first, count, answer.shadow);
    bool is_written =
        answer.shadow && !is_lost && !answer.shadow[0] && !memcmp(answer.shadow, answer.shadow + 1, count - 1);
    if (is_written && question->start == object->start && question->end == object->end) shadowed_drop(object);
    shadowed_unlock();
    if (!is_lost && !is_written) return answer;
    free(answer.shadow);
    return (struct shadow_answer){0};
}

const struct diagnoser shadow_reads_diagnoser = {.read_shadow = read_shadow};
