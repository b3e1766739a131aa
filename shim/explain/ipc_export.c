/* A block that cannot be shared with another process because of our own checks. */
#include "explain/explainers.h"
#include "memory/padded.h"

bool explain_ipc_export(const struct failed_call *failed, struct explanation *explanation) {
    struct padded_view view;
    bool is_padded = padded_find(value_or(failed_pointer(failed, "@(dptr|devPtr)"), 0), &view) && !view.is_hidden;
    if (!is_padded || !view.block.owner || (!view.is_guarded && failed->code != CODE_NOT_SUPPORTED)) return false;
    explain_as(explanation, NULL, "this may be no bug of the program's: %s",
               view.is_guarded ? "CUDA cannot share a block that cudacheck has put against a guard page"
                               : "cudacheck cannot hide a red zone in this driver's handles");
    return explain_hint(explanation, "%s", view.is_guarded ? "use redzones in place of guards" : "leave out redzones");
}
