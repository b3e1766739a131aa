#include "cli/kernel_tally.h"

#include "cli/fail.h"
#include "cli/fields.h"
#include "process/options.h"

void kernel_tally_add_check(struct kernel_tally *tally, const char *check) {
    bool is_in_kernels = false;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        is_in_kernels |= check_table[i].choice == IN_KERNELS && strcmp(check_table[i].name, check) == 0;
    *(is_in_kernels ? &tally->is_asked_for : &tally->has_other_checks) = true;
}

static void add_kernel(struct kernel_tally *tally, const char *name, const char *reason, uint64_t launches) {
    struct unchecked_kernel *kernel = tally->kernels;
    const struct unchecked_kernel *end = kernel + tally->kernel_count;
    while (kernel < end && (strcmp(kernel->kernel, name) != 0 || strcmp(kernel->reason, reason) != 0)) kernel++;
    if (kernel == tally->kernels + UNCHECKED_KERNELS_KEPT) return;
    if (kernel == end)
        tally->kernels[tally->kernel_count++] = (struct unchecked_kernel){must(strdup(name)), must(strdup(reason)), 0};
    kernel->launches += launches;
}

void kernel_tally_add(struct kernel_tally *tally, const json_t *kernels) {
    tally->checked += field_number(kernels, "checked");
    tally->unchecked += field_number(kernels, "unchecked");
    FOR_EACH_ITEM(item, json_object_get(kernels, "busiest")) {
        const char *name = field_text(item, "kernel");
        if (field_text(item, "reason"))
            add_kernel(tally, name ? name : "", field_text(item, "reason"), field_number(item, "launches"));
    }
}

struct kernel_coverage kernel_tally_coverage(const struct kernel_tally *tally) {
    struct kernel_coverage coverage = {.checked = tally->checked, .unchecked = tally->unchecked};
    for (size_t i = 0; i < tally->kernel_count; i++) kernel_coverage_rank(&coverage, &tally->kernels[i]);
    return coverage;
}
