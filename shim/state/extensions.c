#include "state/extensions.h"

#include <stdio.h>
#include <stdlib.h>

static size_t sizes[RECORD_KINDS];

void extension_reserve(struct extension *extension) {
    if (!extension->offset) extension->offset = sizes[extension->of] += rounded_up(extension->size, sizeof(uint64_t));
}

void extension_misused(void) {
    fputs("cudacheck: a check used an extension that it had not reserved, or without its kind of record\n", stderr);
    abort();
}

size_t extensions_size(enum record_kind kind) { return sizes[kind]; }

void *extensions_new_record(enum record_kind kind, size_t size) {
    char *start = calloc(1, sizes[kind] + size);
    return start ? start + sizes[kind] : NULL;
}

void extensions_free_record(enum record_kind kind, void *record) {
    if (record) free((char *)record - sizes[kind]);
}
