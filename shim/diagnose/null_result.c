/* A call that was given nowhere to put its result. */
#include "diagnose/explainers.h"

bool explain_null_result(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *result = &failed->args[0];
    if (result->number) result = failed_pointer(failed, "@(pitch|pPitch)");
    if (!result || result->number) return false;
    explain_as(explanation, CAUSE_NULL_POINTER,
               "%s is a null pointer, but must be the address of the variable that gets the result", result->name);
    if (result != &failed->args[0] || !glob_matches("*[Aa]lloc*", failed->name)) {
        return explain_hint(explanation, "pass the address of a variable, with &");
    }
    return explain_hint(explanation, "an & is missing: write %s(&pointer, ...), not %s(pointer, ...)", failed->name,
                        failed->name);
}
