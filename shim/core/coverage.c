#include "core/coverage.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/lock.h"

static atomic_bool layers[LAYER_COUNT];
static struct gap gaps[64];
static size_t gap_count;

void coverage_add_layer(enum layer layer) { layers[layer] = true; }

bool coverage_has_layer(enum layer layer) { return layers[layer]; }

const char *coverage_layer_name(enum layer layer) {
    static const char names[LAYER_COUNT][16] = {"static-runtime", "shared-runtime", "driver"};
    return names[layer];
}

static bool is_known(const struct gap *gap) {
    for (size_t i = 0; i < gap_count; i++) {
        if (gaps[i].reason == gap->reason && strcmp(gaps[i].what, gap->what) == 0) return true;
    }
    return false;
}

void coverage_add_gap(const char *reason, const char *what_format, ...) {
    struct gap gap = {.reason = reason};
    va_list args;
    va_start(args, what_format);
    vsnprintf(gap.what, sizeof gap.what, what_format, args);
    va_end(args);

    lock_acquire();
    if (gap_count < COUNT_OF(gaps) && !is_known(&gap)) {
        bool is_last = gap_count == COUNT_OF(gaps) - 1;
        gaps[gap_count++] = is_last ? (struct gap){"more", "this list is full"} : gap;
    }
    lock_release();
}

void coverage_close_gap(const char *reason) {
    lock_acquire();
    size_t kept = 0;
    for (size_t i = 0; i < gap_count; i++) {
        if (gaps[i].reason != reason) gaps[kept++] = gaps[i];
    }
    gap_count = kept;
    lock_release();
}

const struct gap *coverage_gaps(size_t *count) {
    *count = gap_count;
    return gaps;
}
