/* Stands in for util/scratch.c. Each piece comes from malloc, so that ASan sees an overrun, or a use after a rewind. */
#include "util/scratch.h"

#include <stdio.h>
#include <stdlib.h>

static void *pieces[1 << 22];
static size_t count;

static void *keep(void *piece) {
    if (!piece || count == COUNT_OF(pieces)) abort();
    return pieces[count++] = piece;
}

void *scratch_alloc(size_t size) { return keep(calloc(1, size)); }

const char *scratch_vprintf(const char *format, va_list args) {
    char *text;
    return keep(vasprintf(&text, format, args) < 0 ? NULL : text);
}

const char *scratch_printf(const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = scratch_vprintf(format, args);
    va_end(args);
    return text;
}

struct scratch_mark scratch_mark(void) {
    return (struct scratch_mark){.first_used = count};
}

void scratch_rewind(struct scratch_mark mark) {
    while (count > mark.first_used) free(pieces[--count]);
}
