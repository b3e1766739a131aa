/* What a kernel can write without a twin: the objects that its arguments point at, and those whose pointers are in
 * memory. */
#include <stdlib.h>

#include "checks/kernel/objects.h"
#include "checks/kernel/shadow_launches.h"
#include "checks/kernel/variables.h"
#include "process/peek.h"
#include "process/settings.h"
#include "process/thread_memory.h"
#include "stack/libraries.h"

enum { WORDS_MAX = ARGUMENT_BYTES_MAX / sizeof(uintptr_t) };

struct workspace {
    uintptr_t words[WORDS_MAX];
    struct shadow_write writes[WORDS_MAX];
};

static THREAD_LOCAL void *own;

static bool has_effect(const struct reaching *reach) {
    return settings_check(CHECK_INITCHECK) &&
           (!reach->twins || reach->twins->writes_unseen || reach->twins->stores_pointers);
}

/* A library passes no pointer to the end of an object, and a framework none to a table in the host's memory. */
static struct reached list(const struct reaching *reach) {
    const struct kernel *kernel = reach->kernel;
    struct workspace *space = thread_memory(&own, sizeof *space, NULL);
    struct reached reached = {space ? space->writes : NULL, .effect = reach->twins && !reach->twins->writes_unseen
                                                                          ? STORES_POINTERS
                                                                          : WRITES_OBJECTS};
    size_t size =
        space ? kernel_copy_arguments(kernel, reach->details.arguments, reach->details.extra, (char *)space->words) : 0;
    reached.is_everything =
        !kernel || kernel->communicates || kernel->has_more_parameters || size < kernel->argument_size;
    if (reached.is_everything) return reached;
    bool is_users = !kernel->is_frameworks && !(libraries_of(reach->site.native) & LIBRARY_NVIDIA);
    reached.is_everything = is_users && variables_include_managed() && reached.effect == WRITES_OBJECTS;
    for (const uintptr_t *word = space->words; word < space->words + size / sizeof *word; word++) {
        struct allocation found;
        if (!peek_is_pointer(*word, 1) || *word >> 32 == 0) continue;
        bool is_inside = kernel->is_frameworks || allocations_find(*word, &found);
        reached.is_everything |=
            !kernel->is_frameworks && is_inside && found.on_host && reached.effect == WRITES_OBJECTS;
        uint64_t before = is_inside ? is_users : OBJECT_REACH;
        uint64_t after = !is_inside ? OBJECT_REACH : is_users ? OBJECT_NEAR : 0;
        reached.writes[reached.count++] = (struct shadow_write){*word - before, .width = before + 1 + after};
    }
    return reached;
}

static struct reached kept(struct reached reached) {
    const struct shadow_write *writes = reached.writes;
    reached.writes = reached.count ? malloc(reached.count * sizeof *writes) : NULL;
    if (reached.writes) memcpy(reached.writes, writes, reached.count * sizeof *writes);
    reached.is_everything |= reached.count && !reached.writes;
    if (!reached.writes) reached.count = 0;
    return reached;
}

struct reached shadow_launches_list(const struct reaching *reach) {
    return has_effect(reach) ? kept(list(reach)) : (struct reached){0};
}

struct reached shadow_launches_list_transfer(const struct transfer *transfer) {
    struct shadow_write write = shadow_transfers_destination(transfer);
    return kept((struct reached){&write, 1, .effect = WRITES_BYTES});
}

static void escape_all(uintptr_t start, uintptr_t end) {
    struct shadowed *object = shadowed_find(start, end);
    if (!object) return;
    shadowed_note_escape(object);
    escape_all(start, object->start);
    escape_all(object->end, end);
}

void shadow_launches_apply(const struct reached *reached, struct shadow_queue queue) {
    if (!shadowed_exist() || (!reached->count && !reached->is_everything && reached->effect != WRITES_OBJECTS)) return;
    shadowed_lock();
    if (reached->is_everything && reached->effect == STORES_POINTERS) escape_all(0, UINTPTR_MAX);
    if (reached->is_everything && reached->effect != STORES_POINTERS) shadowed_drop_range(0, UINTPTR_MAX);
    if (reached->effect == WRITES_OBJECTS) shadowed_drop_escaped();
    for (const struct shadow_write *write = reached->writes; write < reached->writes + reached->count; write++) {
        if (reached->effect == WRITES_BYTES) shadow_transfers_write(write, queue);
        if (reached->effect == WRITES_OBJECTS) shadowed_drop_range(write->start, write->start + write->width);
        if (reached->effect == STORES_POINTERS) escape_all(write->start, write->start + write->width);
    }
    shadowed_unlock();
}

void shadow_launches_reach(const struct reaching *reach) {
    if (!shadowed_exist() || !has_effect(reach)) return;
    struct reached reached = list(reach);
    shadow_launches_apply(&reached, (struct shadow_queue){0});
}
