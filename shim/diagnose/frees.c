/* A free that was refused, by any of the functions that give memory back. */
#include <inttypes.h>

#include "diagnose/bad_handles.h"
#include "diagnose/explainers.h"
#include "diagnose/memory_kinds.h"
#include "state/captures.h"

static bool explain_captured(const struct failed_call *failed, const struct allocation *allocation,
                             struct explanation *explanation) {
    struct capture capture;
    void *stream = failed_stream(failed);
    if (!stream || allocation->kind == ALLOCATION_GRAPH || !captures_find(stream, &capture, 1) ||
        capture.stream != stream)
        return false;
    explain_as(explanation, CAUSE_GRAPH_MEMORY, "a captured stream can free only what a graph allocates, and not %s",
               phrase_of_allocation(allocation).chars);
    explain_place(explanation, "capture-began", capture.began, "capture began", 0);
    return explain_hint(explanation, "free it outside the capture, or allocate it inside");
}

static bool explain_live(const struct failed_call *failed, const struct pointer *pointer,
                         struct explanation *explanation) {
    const char *name = failed->args[0].name;
    const struct allocation *allocation = &pointer->allocation;
    const struct memory_kind *kind = &memory_kinds[allocation->kind];
    if (!glob_matches(kind->freed_by, failed->name)) {
        explain_as(explanation, CAUSE_WRONG_FREE, "%s is %s, which %s cannot free: it is %s %s", name, kind->words,
                   failed->name, pointer_offset(pointer).chars, phrase_of_allocation(allocation).chars);
        return explain_hint(explanation, "call %s in its place",
                            failed_advice(failed, kind->runtime_free, kind->driver_free).chars);
    }
    if (failed->code == CODE_NOT_SUPPORTED) return false;
    if (allocation->kind == ALLOCATION_OTHER) {
        explanation->likelihood = "likely";
        explain_as(explanation, CAUSE_NOT_ALLOCATED,
                   "%s is memory that CUDA manages itself, such as a __device__ variable: no allocation returned it",
                   name);
        return explain_hint(explanation, "do not free it");
    }
    if (pointer->address == allocation->start) return explain_captured(failed, allocation, explanation);

    struct freed_allocation earlier;
    if (allocations_find_freed(pointer->address, &earlier) && earlier.allocation.start == pointer->address) {
        explain_as(explanation, CAUSE_NONE, "%s was the start of an allocation that was freed %s, and is now %s %s",
                   name, phrase_of_release(&earlier.release).chars, pointer_offset(pointer).chars,
                   phrase_of_allocation(allocation).chars);
        explain_place(explanation, "freed", earlier.release.site, "the earlier allocation was freed", 0);
        return explain_hint(explanation, "free each allocation once, with the very pointer that CUDA returned for it");
    }
    explain_as(explanation, CAUSE_INTERIOR_POINTER, "%s is %s %s, and only an allocation's start can be freed", name,
               pointer_offset(pointer).chars, phrase_of_allocation(allocation).chars);
    return explain_hint(explanation,
                        "keep the pointer that the allocation returned (0x%" PRIxPTR ") unchanged, and free that",
                        allocation->start);
}

static bool explain_freed(const struct failed_call *failed, const struct pointer *pointer,
                          struct explanation *explanation) {
    bool is_start = pointer->address == pointer->allocation.start;
    explain_as(explanation, is_start ? CAUSE_DOUBLE_FREE : CAUSE_NOT_ALLOCATED, "%s is %s", failed->args[0].name,
               pointer_freed_text(pointer).chars);
    if (glob_matches("*@(Reset|Ctx)*", pointer->release.call)) {
        return explain_hint(explanation,
                            "%s frees all of the context's memory: free the allocation before it, or not at all",
                            pointer->release.call);
    }
    return explain_hint(explanation,
                        "remove one of the two frees; if two objects hold this pointer, as after a copy, "
                        "let only one of them free it");
}

static bool explain_host(const struct failed_call *failed, const struct pointer *pointer,
                         struct explanation *explanation) {
    const char *name = failed->args[0].name;
    bool unregisters = strstr(failed->name, "Unregister");
    explain_as(explanation, CAUSE_NOT_ALLOCATED, "%s is %s, and not memory that CUDA %s", name,
               pointer_memory(pointer).chars, unregisters ? "registered" : "allocated");
    if (pointer_holds_allocation(pointer)) {
        return explain_hint(explanation, "%s is the address of a variable that holds such a pointer: leave out the &",
                            name);
    }
    if (unregisters) return explain_hint(explanation, "pass the pointer that was given to cudaHostRegister");
    bool needs_no_free = pointer->place != HOST_HEAP && pointer->place != HOST_ELSEWHERE;
    return explain_hint(explanation, "pass the pointer that CUDA's allocation returned; %s",
                        needs_no_free
                            ? "this one needs no free"
                            : "memory from malloc or new goes to free or delete, and a cudaArray_t to cudaFreeArray");
}

/* Memory that was unregistered is ordinary again. */
static void recall_registration(struct pointer *pointer) {
    struct freed_allocation freed;
    if (!allocations_find_freed(pointer->address, &freed)) return;
    if (freed.allocation.kind != ALLOCATION_REGISTERED || freed.allocation.start != pointer->address) return;
    *pointer = pointer_into_freed(pointer->address, &freed);
}

bool explain_free(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *arg = &failed->args[0];
    if (arg->type != ARG_POINTER || arg->number == 0) return false;
    struct handle_record array;
    if (handles_find_live(HANDLE_ARRAY, arg->number, &array)) {
        explain_as(explanation, CAUSE_WRONG_FREE, "%s is %s, which %s cannot free", arg->name,
                   explain_handle(explanation, &array).chars, failed->name);
        return explain_hint(explanation, "call %s in its place",
                            failed_advice(failed, "cudaFreeArray", "cuArrayDestroy").chars);
    }
    struct pointer pointer = pointer_look_up(arg->number);
    pointer_look_closer(&pointer);
    if (pointer.state == POINTER_HOST && strstr(failed->name, "Unregister")) recall_registration(&pointer);
    explain_pointer(explanation, arg->name, &pointer);

    if (pointer.state == POINTER_LIVE) return explain_live(failed, &pointer, explanation);
    if (failed->code == CODE_NOT_SUPPORTED) return false;
    if (pointer.state == POINTER_FREED) return explain_freed(failed, &pointer, explanation);
    if (pointer.state == POINTER_HOST) return explain_host(failed, &pointer, explanation);
    explain_as(explanation, CAUSE_NOT_ALLOCATED, "%s lies in no live allocation, nor in one that was freed lately",
               arg->name);
    return explain_hint(explanation,
                        "pass the pointer that the allocation returned; start pointers as null, which is "
                        "safe to free, in case the allocation is skipped or fails");
}
