#include "diagnose/explanation.h"

#include <stdio.h>

#include "diagnose/memory_kinds.h"
#include "util/scratch.h"

void explain_as(struct explanation *explanation, enum cause cause, const char *why, ...) {
    explanation->cause = kinds_cause(cause);
    va_list args;
    va_start(args, why);
    vsnprintf(explanation->why, sizeof explanation->why, why, args);
    va_end(args);
}

bool explain_hint(struct explanation *explanation, const char *hint, ...) {
    va_list args;
    va_start(args, hint);
    vsnprintf(explanation->hint, sizeof explanation->hint, hint, args);
    va_end(args);
    return true;
}

void explain_pointer(struct explanation *explanation, const char *name, const struct pointer *pointer) {
    bool is_known = pointer->state != POINTER_NULL && pointer->state != POINTER_UNKNOWN;
    if (!is_known || explanation->pointer_count == POINTERS_DESCRIBED) return;
    for (size_t i = 0; i < explanation->pointer_count; i++) {
        if (strcmp(explanation->pointers[i].name, name) == 0) return;
    }
    struct named_pointer *added = &explanation->pointers[explanation->pointer_count++];
    snprintf(added->name, sizeof added->name, "%s", name);
    added->pointer = *pointer;
}

void explain_address(struct explanation *explanation, const char *name, uintptr_t address, uint64_t clock) {
    struct pointer pointer = pointer_in_table(address);
    pointer_narrow(&pointer, clock);
    struct freed_allocation freed;
    if (pointer.state == POINTER_UNKNOWN && allocations_find_freed(address, &freed)) pointer_look_closer(&pointer);
    if (pointer.state != POINTER_HOST) explain_pointer(explanation, name, &pointer);
}

void explain_place(struct explanation *explanation, const char *role, struct site site, const char *lead,
                   uint64_t bytes) {
    if (explanation->place_count == PLACES_RELATED) return;
    struct related_site *added = &explanation->places[explanation->place_count++];
    *added = (struct related_site){.role = role, .site = site, .bytes = bytes};
    snprintf(added->lead, sizeof added->lead, "%s", lead);
}

static struct described_pointer describe(const struct named_pointer *named) {
    const struct pointer *pointer = &named->pointer;
    const struct allocation *allocation = &pointer->allocation;
    const char *memory = scratch_printf("%s", pointer_memory(pointer).chars);
    if (pointer->state == POINTER_HOST) {
        return (struct described_pointer){named->name, pointer->address, "host", .text = memory, .gpu = GPU_UNKNOWN};
    }
    bool is_freed = pointer->state == POINTER_FREED;
    bool is_segment = allocation_is_pools(allocation);
    const char *noun = is_segment ? "pool's segment" : memory_kinds[allocation->kind].noun;
    const char *text = scratch_printf("%s %s %s of %s of %s%s%s", pointer_offset(pointer).chars,
                                      is_freed         ? "a freed"
                                      : noun[0] == 'a' ? "an"
                                                       : "a",
                                      noun, phrase_of_size(allocation->size).chars, memory,
                                      allocation->gpu < 0 ? "" : scratch_printf(" on GPU %d", allocation->gpu),
                                      is_segment ? "; which of the pool's pieces lies there is not known" : "");
    return (struct described_pointer){named->name,
                                      pointer->address,
                                      memory_kinds[allocation->kind].name,
                                      text,
                                      allocation->start,
                                      allocation->size,
                                      allocation->gpu,
                                      is_freed};
}

/* Returns the end of what it wrote. */
static struct related *relate_allocation(const struct named_pointer *named, struct related *next) {
    const struct pointer *pointer = &named->pointer;
    const char *verb = pointer->state == POINTER_HOST ? NULL : memory_kinds[pointer->allocation.kind].verb;
    if (verb && !allocation_is_pools(&pointer->allocation))
        *next++ = (struct related){"allocated", verb, site_stack(pointer->allocation.allocated, NULL), named->name,
                                   .bytes = 0};
    if (pointer->state != POINTER_FREED) return next;
    const char *lead = scratch_printf("freed by %s", pointer->release.call);
    *next++ = (struct related){"freed", lead, site_stack(pointer->release.site, NULL), named->name, .bytes = 0};
    return next;
}

void explanation_attach(const struct explanation *explanation, struct finding *finding) {
    finding->cause = explanation->cause;
    finding->likelihood = explanation->likelihood;
    if (explanation->why[0]) finding->why = explanation->why;
    if (explanation->hint[0]) finding->hint = explanation->hint;

    struct described_pointer *pointers = scratch_alloc(POINTERS_DESCRIBED * sizeof *pointers);
    struct related *related = scratch_alloc((2 * POINTERS_DESCRIBED + PLACES_RELATED) * sizeof *related);
    if (!pointers || !related) return;
    struct related *next = related;
    for (size_t i = 0; i < explanation->pointer_count; i++) {
        pointers[i] = describe(&explanation->pointers[i]);
        next = relate_allocation(&explanation->pointers[i], next);
    }
    for (size_t i = 0; i < explanation->place_count; i++) {
        const struct related_site *place = &explanation->places[i];
        *next++ =
            (struct related){place->role, place->lead, site_stack(place->site, NULL), NULL, .bytes = place->bytes};
    }
    finding->pointers = pointers;
    finding->pointer_count = explanation->pointer_count;
    finding->related = related;
    finding->related_count = (size_t)(next - related);
}
