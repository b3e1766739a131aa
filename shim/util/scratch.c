#include "util/scratch.h"

#include <stdio.h>
#include <sys/mman.h>

enum { CHUNK_SIZE = 1 << 20, ALIGNMENT = 16 };

struct mapping {
    struct mapping *previous;
    size_t size;
};

static _Alignas(ALIGNMENT) char first_chunk[CHUNK_SIZE]; /* so that a process out of memory can still report */
static size_t first_used;
static struct mapping *mappings;
static size_t mapping_used;

static void *alloc_mapped(size_t size) {
    if (!mappings || size > mappings->size - mapping_used) {
        size_t total = sizeof *mappings + size + CHUNK_SIZE;
        struct mapping *mapping = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapping == MAP_FAILED) return NULL;
        *mapping = (struct mapping){mappings, total};
        mappings = mapping;
        mapping_used = sizeof *mapping;
    }
    mapping_used += size;
    return memset((char *)mappings + mapping_used - size, 0, size);
}

void *scratch_alloc(size_t size) {
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > CHUNK_SIZE - first_used) return alloc_mapped(size);
    first_used += size;
    return memset(first_chunk + first_used - size, 0, size);
}

const char *scratch_vprintf(const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, args);
    char *text = length < 0 ? NULL : scratch_alloc((size_t)length + 1);
    if (text) vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text ? text : "";
}

const char *scratch_printf(const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = scratch_vprintf(format, args);
    va_end(args);
    return text;
}

struct scratch_mark scratch_mark(void) {
    return (struct scratch_mark){first_used, mapping_used, mappings};
}

void scratch_rewind(struct scratch_mark mark) {
    while (mappings && mappings != mark.mapping) {
        struct mapping last = *mappings;
        munmap(mappings, last.size);
        mappings = last.previous;
    }
    first_used = mark.first_used;
    mapping_used = mark.mapping_used;
}
