#include "checks/memory/explanations.h"

#include "api/memory_abi.h"
#include "checks/memory/padded.h"
#include "diagnose/phrase.h"
#include "process/readable.h"

#define LIMITED_CALLS "*@(IpcGetMemHandle|PointerSetAttribute|CreateTextureObject|TexObjectCreate)"
#define NO_BUG "this may be no bug of the program's: "

/* 0 for a texture that CUDA would refuse, if at all, for another reason. */
static uintptr_t address_in(const struct failed_call *failed) {
    const struct texture_resource *resource = (const void *)value_or(failed_pointer(failed, "pResDesc"), 0);
    if (!resource) return value_or(failed_pointer(failed, "@(dptr|devPtr|ptr)"), 0);
    bool has_address = readable(resource, sizeof *resource) &&
                       (resource->type == RESOURCE_LINEAR || resource->type == RESOURCE_PITCHED);
    return has_address && resource->address % ZONE_BYTES ? resource->address : 0;
}

/* A call that an allocation cannot serve because of our own checks. */
static bool explain_tool_limitation(const struct failed_call *failed, struct explanation *explanation) {
    struct padded_view view;
    if (!padded_find(address_in(failed), &view) || view.is_hidden) return false;
    bool exports = strstr(failed->name, "Ipc");
    if (exports && !view.is_guarded && failed->code == CODE_NOT_SUPPORTED) {
        explain_as(explanation, CAUSE_NONE, NO_BUG "cudacheck cannot hide a red zone in this driver's handles");
        return explain_hint(explanation, "leave out redzones");
    }
    if (!view.is_guarded || (exports && !view.allocation.owner)) return false;
    explain_as(explanation, CAUSE_NONE, NO_BUG "cudacheck has put the allocation against a guard page, %s",
               strstr(failed->name, "Tex") ? "where it lacks the alignment of a texture"
                                           : "and CUDA refuses this call for such memory");
    return explain_hint(explanation, "use redzones in place of guards");
}

static void explain_failure(const struct failed_call *failed, struct explanation *explanation) {
    bool is_refused = failed->code == CODE_INVALID_VALUE || failed->code == CODE_NOT_SUPPORTED;
    if (is_refused && glob_matches(LIMITED_CALLS, failed->name)) explain_tool_limitation(failed, explanation);
}

struct piece_zones {
    int gpu;
    uint64_t bytes;
};

static void add_zones(const struct allocation *allocation, void *data) {
    const struct piece *piece = (const struct piece *)allocation;
    struct piece_zones *zones = data;
    if (allocation->gpu == zones->gpu) zones->bytes += piece->front + piece->back;
}

static uint64_t overhead(int gpu) {
    struct piece_zones zones = {.gpu = gpu};
    pieces_visit(add_zones, &zones);
    return padded_overhead(gpu) + zones.bytes;
}

/* Under guards an access past the end of an allocation faults. */
static bool explain_guard(const struct faulted_launch *launch, struct explanation *explanation) {
    struct allocation only = {0};
    bool has_several = false;
    for (size_t at = 0; at + sizeof(uintptr_t) <= launch->work->argument_size; at += sizeof(uintptr_t)) {
        struct padded_view view;
        if (!padded_find(faulted_word(launch, at), &view) || !view.is_guarded || view.is_hidden) continue;
        has_several |= only.size && only.start != view.allocation.start;
        only = view.allocation;
    }
    if (!only.size) return false;
    explanation->likelihood = has_several ? "possible" : "likely";
    explain_as(explanation, CAUSE_OUT_OF_RANGE,
               "under guards, a read or write past the end of an allocation faults; %s",
               has_several ? "its arguments point into several, and which it was cannot be told"
                           : phrase("its arguments point into one, %s", phrase_of_allocation(&only).chars).chars);
    struct pointer allocation = {.address = only.start, .state = POINTER_LIVE, .allocation = only};
    if (!has_several) explain_pointer(explanation, "block", &allocation);
    explain_hint(explanation, "compare the kernel's largest index with the size of the allocation");
    return !has_several;
}

static bool holds(uintptr_t address) { return padded_find(address, &(struct padded_view){0}); }

const struct diagnoser memory_diagnoser = {
    .holds = holds, .overhead = overhead, .explain_call = explain_failure, .explain_fault = explain_guard};
