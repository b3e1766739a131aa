#include "diagnose/wrong_memory.h"

#include <inttypes.h>

#include "diagnose/explainers.h"
#include "diagnose/integers.h"

struct pointer examine_pointer(const char *name, uintptr_t address, struct explanation *explanation) {
    struct pointer pointer = pointer_look_up(address);
    pointer_look_closer(&pointer);
    explain_pointer(explanation, name, &pointer);
    return pointer;
}

bool explain_null_pointer(const char *name, const struct pointer *pointer, struct explanation *explanation) {
    explain_as(explanation, CAUSE_NULL_POINTER, "%s is a null pointer%s", name,
               pointer->address ? " plus an offset" : "");
    return explain_hint(explanation, "allocate it before this call, and see that the allocation succeeded");
}

bool explain_wrong_memory(const char *name, const struct pointer *pointer, const char *needs, const char *fix,
                          struct explanation *explanation) {
    if (pointer->state == POINTER_FREED) {
        explain_as(explanation, CAUSE_NOT_ALLOCATED, "%s is %s", name, pointer_freed_text(pointer).chars);
        return explain_hint(explanation, "free the memory only after its last use");
    }
    if (pointer->state == POINTER_NULL) return explain_null_pointer(name, pointer, explanation);
    bool is_unknown = pointer->state == POINTER_UNKNOWN;
    explain_as(explanation, is_unknown ? CAUSE_NOT_ALLOCATED : CAUSE_WRONG_MEMORY, "%s is %s, but this call needs %s",
               name, is_unknown ? "in no live allocation" : pointer_memory(pointer).chars, needs);
    if (!pointer_holds_allocation(pointer)) return explain_hint(explanation, "%s", fix);
    return explain_hint(explanation, "%s is the address of a variable that holds a pointer: leave out the &", name);
}

bool explain_past_end(const struct pointer *pointer, const char *size_name, uint64_t size,
                      struct explanation *explanation) {
    uint64_t room = allocation_end(&pointer->allocation) - pointer->address;
    if (pointer->state != POINTER_LIVE || size <= room) return false;
    if ((int64_t)size < 0) return explain_negative(explanation, CAUSE_OUT_OF_RANGE, size_name, size);
    explain_as(explanation, CAUSE_OUT_OF_RANGE, "%s is %s, from %s %s: %" PRIu64 " too many", size_name,
               phrase_of_size(size).chars, pointer_offset(pointer).chars,
               phrase_of_allocation(&pointer->allocation).chars, size - room);
    return explain_hint(explanation, "only %" PRIu64 " bytes fit there; lower %s", room, size_name);
}

#define KIND(name) (1 << ALLOCATION_##name)

/* Calls and arguments are for glob_matches. */
static const struct rule {
    const char *calls, *arg;
    unsigned kinds; /* that it takes */
    const char *needs, *fix;
} rules[] = {
    {"*HostGetDevicePointer", "@(pHost|p)", KIND(PINNED) | KIND(REGISTERED) | KIND(MANAGED), "pinned host memory",
     "allocate it with cudaHostAlloc, or register it with cudaHostRegister first"},
    {"*IpcGetMemHandle", "@(devPtr|dptr)", KIND(DEVICE) | KIND(PITCHED), "memory from cudaMalloc",
     "allocate it with cudaMalloc; a pool's memory is shared with cudaMemPoolExportPointer, and mapped memory with "
     "cuMemExportToShareableHandle"},
    {"*MemPoolExportPointer", "ptr", KIND(STREAM_ORDERED), "memory from a pool",
     "allocate it with cudaMallocFromPoolAsync, or share it with cudaIpcGetMemHandle"},
    {"*GraphAddMemFreeNode", "dptr", KIND(GRAPH), "memory that a graph allocates",
     "free other memory outside the graph"},
    {"cuStream@(Wait|Write)Value*", "addr", ~0U, "memory that the GPU can reach",
     "pass device memory, or the device pointer of pinned memory"},
};

bool explain_memory_kind(const struct failed_call *failed, struct explanation *explanation) {
    const struct rule *rule = rules;
    while (rule < rules + COUNT_OF(rules) && !failed_is(failed, rule->calls)) rule++;
    const struct arg *arg = rule < rules + COUNT_OF(rules) ? failed_pointer(failed, rule->arg) : NULL;
    if (!arg) return false;
    struct pointer pointer = examine_pointer(arg->name, arg->number, explanation);
    bool may_be_graphs = pointer.state == POINTER_UNKNOWN || pointer.state == POINTER_FREED;
    if (rule->kinds == KIND(GRAPH) && may_be_graphs) return false;
    if (pointer.state == POINTER_LIVE && (rule->kinds | KIND(OTHER)) >> pointer.allocation.kind & 1) return false;
    return explain_wrong_memory(arg->name, &pointer, rule->needs, rule->fix, explanation);
}
