#include "diagnose/phrase.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "diagnose/memory_kinds.h"
#include "diagnose/pointer.h"
#include "process/lock.h"
#include "report/stack_text.h"

struct phrase phrase(const char *format, ...) {
    struct phrase made;
    va_list args;
    va_start(args, format);
    vsnprintf(made.chars, sizeof made.chars, format, args);
    va_end(args);
    return made;
}

struct naming {
    struct site site;
    const char *kernel;
    struct phrase name;
};

static void name_site(void *data) {
    struct naming *naming = data;
    struct stack stack = site_stack(naming->site, naming->kernel);
    naming->name = phrase("%s", stack_text_place(&stack));
}

struct phrase phrase_of_site(struct site site, const char *kernel) {
    struct naming naming = {.site = site, .kernel = kernel};
    lock_run(name_site, &naming);
    return naming.name;
}

struct phrase phrase_of_allocation(const struct allocation *allocation) {
    if (!memory_kinds[allocation->kind].verb)
        return phrase("the %zu-byte allocation at 0x%" PRIxPTR, allocation->size, allocation->start);
    if (allocation_is_pools(allocation)) return phrase("a %zu-byte segment of a memory pool", allocation->size);
    return phrase("the %zu-byte %s %s at %s", allocation->size, memory_kinds[allocation->kind].noun,
                  memory_kind_verb(allocation->kind), phrase_of_site(allocation->allocated, NULL).chars);
}

struct phrase phrase_of_release(const struct release *release) {
    return phrase("by %s at %s", release->call, phrase_of_site(release->site, NULL).chars);
}

/* Not %f, which goes by the program's locale. */
struct phrase phrase_of_size(uint64_t size) {
    static const char units[] = "MGTPE";
    if (size < 1 << 20) return phrase("%" PRIu64 " byte%s", size, size == 1 ? "" : "s");
    size_t unit = 0;
    uint64_t in_1024ths = size >> 10;
    for (; in_1024ths >= 1 << 20; in_1024ths >>= 10) unit++;
    uint64_t tenths = (in_1024ths * 10 + 512) >> 10;
    return phrase("%" PRIu64 " bytes (%" PRIu64 ".%" PRIu64 " %ciB)", size, tenths / 10, tenths % 10, units[unit]);
}
