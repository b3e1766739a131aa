/* CUDA in the child of a process that had started it. */
#include <unistd.h>

#include "diagnose/explainers.h"
#include "state/first_use.h"

bool explain_fork(const struct failed_call *failed, struct explanation *explanation) {
    const struct first_use *first = first_use();
    if (!first->process || first->process == getpid()) return false;
    explain_as(explanation, CAUSE_FORKED,
               "CUDA does not survive fork, and process %d had started it before it forked this one, with %s at %s",
               first->process, first->call, phrase_of_site(first->site, NULL).chars);
    explain_place(explanation, "initialized", first->site, "CUDA was started", 0);
    return explain_hint(explanation, "fork before the first CUDA call, or %s",
                        failed->in_python ? "start workers with multiprocessing's \"spawn\" method"
                                          : "have the child exec a new program");
}
