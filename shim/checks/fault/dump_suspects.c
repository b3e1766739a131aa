#include "checks/fault/dump_suspects.h"

static bool may_be_kernel(const struct suspect *suspect, const void *data) {
    const struct dump *dump = data;
    const struct kernel *kernel = suspect->work.kernel;
    bool may_be = !kernel_signature(kernel);
    for (size_t i = 0; i < dump->kernel_count && !may_be; i++) may_be = strcmp(kernel->symbol, dump->kernels[i]) == 0;
    return may_be;
}

static bool may_be_extent(const uint32_t own[3], const uint32_t dumped[3]) {
    return !own[0] || memcmp(own, dumped, 3 * sizeof *own) == 0;
}

static bool may_be_launch(const struct suspect *suspect, const void *data) {
    const struct dump *dump = data;
    const struct work *work = &suspect->work;
    bool may_be = may_be_kernel(suspect, dump) && may_be_extent(work->shape.grid, dump->shape.grid) &&
                  may_be_extent(work->shape.block, dump->shape.block);
    for (size_t i = 0; may_be && suspect->arguments && work->kernel && i < work->kernel->parameter_count; i++) {
        struct parameter parameter = work->kernel->parameters[i];
        struct bytes dumped = bytes_part(dump->arguments, parameter.offset, parameter.size);
        may_be = !dumped.start || memcmp(dumped.start, suspect->arguments + parameter.offset, parameter.size) == 0;
    }
    return may_be;
}

/* The GPU can change a graph's arguments by itself, and then no launch has those of the dump. */
struct suspects dump_suspects(const struct fault_scope *fault, const struct dump *dump) {
    struct suspects suspects = {0};
    if (dump->kernel_count && dump->shape.grid[0])
        suspects = suspects_of_fault(fault, &(struct sieve){may_be_launch, dump});
    if (!suspects.count)
        suspects = suspects_of_fault(fault, dump->kernel_count ? &(struct sieve){may_be_kernel, dump} : NULL);
    if (dump->note.exception) suspects.has_copies = false;
    return suspects;
}
