#include "report/coverage_text.h"

#include <inttypes.h>

#include "stack/names.h"

static bool has_reason(const struct unchecked_kernel *kernel, const char *reason) {
    return kernel->launches && strcmp(kernel->reason, reason) == 0;
}

/* Kernels with the same reason share a line. */
static void add_reason(struct text *text, const char *lead, const struct kernel_coverage *coverage, size_t first) {
    const char *reason = coverage->busiest[first].reason;
    for (size_t i = 0; i < first; i++) {
        if (has_reason(&coverage->busiest[i], reason)) return;
    }
    text_add(text, "%snot checked inside: ", lead);
    for (size_t i = first; i < BUSIEST_KERNELS; i++) {
        const struct unchecked_kernel *kernel = &coverage->busiest[i];
        if (!has_reason(kernel, reason)) continue;
        const char *name =
            kernel->kernel && *kernel->kernel ? names_identifier(names_function(kernel->kernel)) : "unnamed kernels";
        text_add(text, "%s%s (%s)", i == first ? "" : ", ", names_shortened(name),
                 text_counted(kernel->launches, "launch", "launches"));
    }
    text_add(text, ": %s", reason);
    text_end_line(text);
}

void coverage_text_kernels(struct text *text, const char *lead, const struct kernel_coverage *coverage) {
    text_add(text, "%schecked inside their kernels: %" PRIu64 " of %s", lead, coverage->checked,
             text_counted(coverage->checked + coverage->unchecked, "launch", "launches"));
    text_end_line(text);
    for (size_t i = 0; i < BUSIEST_KERNELS && coverage->busiest[i].launches; i++) add_reason(text, lead, coverage, i);
}
