/* A call that an allocation cannot serve because of our own checks. */
#include "api/memory_abi.h"
#include "checks/memory/padded.h"
#include "diagnose/explainers.h"
#include "process/readable.h"

#define NO_BUG "this may be no bug of the program's: "

/* 0 for a texture that CUDA would refuse, if at all, for another reason. */
static uintptr_t address_in(const struct failed_call *failed) {
    const struct texture_resource *resource = (const void *)value_or(failed_pointer(failed, "pResDesc"), 0);
    if (!resource) return value_or(failed_pointer(failed, "@(dptr|devPtr|ptr)"), 0);
    bool has_address = readable(resource, sizeof *resource) &&
                       (resource->type == RESOURCE_LINEAR || resource->type == RESOURCE_PITCHED);
    return has_address && resource->address % ZONE_BYTES ? resource->address : 0;
}

bool explain_tool_limitation(const struct failed_call *failed, struct explanation *explanation) {
    struct padded_view view;
    if (!padded_find(address_in(failed), &view) || view.is_hidden) return false;
    bool exports = strstr(failed->name, "Ipc");
    if (exports && !view.is_guarded && failed->code == CODE_NOT_SUPPORTED) {
        explain_as(explanation, NULL, NO_BUG "cudacheck cannot hide a red zone in this driver's handles");
        return explain_hint(explanation, "leave out redzones");
    }
    if (!view.is_guarded || (exports && !view.allocation.owner)) return false;
    explain_as(explanation, NULL, NO_BUG "cudacheck has put the allocation against a guard page, %s",
               strstr(failed->name, "Tex") ? "where it lacks the alignment of a texture"
                                           : "and CUDA refuses this call for such memory");
    return explain_hint(explanation, "use redzones in place of guards");
}
