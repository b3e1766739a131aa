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

static enum node_effect effect_of(const struct rewritten *twins) {
    return !twins || twins->writes_unseen ? WRITES_OBJECTS : twins->stores_pointers ? STORES_POINTERS : MARKS_WRITES;
}

/* A library passes no pointer to the end of an object, and a framework none to a table in the host's memory. */
static struct reached list(const struct reaching *reach) {
    const struct kernel *kernel = reach->kernel;
    struct workspace *space = thread_memory(&own, sizeof *space, NULL);
    struct reached reached = {space ? space->writes : NULL, .effect = effect_of(reach->twins),
                              .may_write_any = reach->twins && reach->twins->uses_shadow_table};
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
    return settings_check(CHECK_INITCHECK) ? kept(list(reach)) : (struct reached){0};
}

struct reached shadow_launches_list_transfer(const struct transfer *transfer) {
    struct shadow_write write = shadow_transfers_destination(transfer);
    struct reached reached = kept((struct reached){&write, 1, .effect = WRITES_BYTES});
    if (write.width && side_has_address(&transfer->src) && transfer->src.kind != SIDE_HOST &&
        (reached.copy = malloc(sizeof *transfer)))
        *reached.copy = *transfer;
    return reached;
}

static struct shadowed *object_at(const struct side *side) {
    return shadowed_find(side_start(side), side_start(side) + 1);
}

/* The graph can wait for another stream that still writes the source. And a node can read the destination before the
 * copy, so no written byte of that may become unwritten early. */
bool shadow_launches_find_source(const struct reached *reached, const struct stream *stream,
                                 struct written_span *source) {
    if (!reached->copy || !shadowed_exist()) return false;
    shadowed_lock();
    const struct shadowed *from = object_at(&reached->copy->src);
    const struct shadowed *to = object_at(&reached->copy->dst);
    bool is_found = from && !from->has_escaped &&
                    (!from->memory || (from->stream == stream && !from->has_other_streams)) && to && !to->memory &&
                    !to->span_count;
    if (is_found) *source = (struct written_span){from->start, from->end};
    shadowed_unlock();
    return is_found;
}

bool shadow_launches_may_write(const struct reached *reached, struct written_span bytes) {
    for (const struct shadow_write *write = reached->writes; write < reached->writes + reached->count; write++) {
        uint64_t span = write->width + write->pitch * write->height + write->slice * write->depth;
        if (write->start < bytes.end && bytes.start < write->start + span) return true;
    }
    return reached->is_everything || reached->may_write_any;
}

void shadow_launches_carry(const struct reached *reached, struct shadow_queue queue) {
    shadowed_lock();
    const struct shadowed *to = object_at(&reached->copy->dst);
    if (to)
        shadow_transfers_apply(reached->copy, &(struct allocation){.start = to->start, .size = to->end - to->start},
                               queue);
    shadowed_unlock();
}

static void escape_all(uintptr_t start, uintptr_t end) {
    struct shadowed *object = shadowed_find(start, end);
    if (!object) return;
    shadowed_note_escape(object);
    escape_all(start, object->start);
    escape_all(object->end, end);
}

void shadow_launches_apply(const struct reached *reached, struct shadow_queue queue) {
    if (reached->effect == MARKS_WRITES) return;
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
    if (!shadowed_exist() || effect_of(reach->twins) == MARKS_WRITES) return;
    struct reached reached = list(reach);
    shadow_launches_apply(&reached, (struct shadow_queue){0});
}
