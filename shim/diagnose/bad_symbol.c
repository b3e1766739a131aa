/* Something else where a device variable is expected. */
#include "diagnose/explainers.h"

bool explain_bad_symbol(const struct failed_call *failed, struct explanation *explanation) {
    struct pointer pointer = pointer_look_up(value_or(failed_pointer(failed, "symbol"), 0));
    pointer_look_closer(&pointer);
    if (pointer.state != POINTER_LIVE && pointer.state != POINTER_HOST) return false;
    explain_as(explanation, CAUSE_WRONG_MEMORY,
               "symbol is %s, and not a __device__ or __constant__ variable that CUDA knows",
               pointer_memory(&pointer).chars);
    if (pointer.state == POINTER_LIVE)
        return explain_hint(explanation, "for a pointer to device memory, use cudaMemcpy");
    return explain_hint(explanation, "pass such a variable itself, with no & and no quotes");
}
