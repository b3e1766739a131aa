#include "checks/streams/conventions.h"

#include "process/thread_memory.h"
#include "stack/libraries.h"
#include "state/allocations.h"
#include "state/extensions.h"
#include "state/operands.h"

enum convention {
    CONVENTION_UNKNOWN,
    CONVENTION_NONE,
    CONVENTION_NO_FLAGS, /* a framework's or a library's kernel, which talks to no other */

    CONVENTION_CONTIGUOUS,
    CONVENTION_STRIDED,
    CONVENTION_REDUCTION
};

/* PyTorch's kernels, by their symbols. In each the output comes before the inputs. */
static const struct {
    const char *symbol;
    enum convention convention;
} kernels[] = {
    {"_ZN2at6native29vectorized_elementwise_kernelI*", CONVENTION_CONTIGUOUS},
    {"_ZN2at6native27unrolled_elementwise_kernelI*TrivialOffsetCalculator*", CONVENTION_CONTIGUOUS},
    {"_ZN2at6native18elementwise_kernelI*22gpu_kernel_impl_nocast*", CONVENTION_STRIDED},
    {"_ZN2at6native13reduce_kernelI*8ReduceOp*", CONVENTION_REDUCTION},
};

/* PyTorch's OffsetCalculator has a count, 25 dividers, and 25 strides for each operand. */
enum { OFFSETS_BYTES = 4 + 25 * 12, OFFSETS_BYTES_PER_OPERAND = 25 * 4, OPERANDS_MAX = 8, FUNCTOR_BYTES_MAX = 64 };

/* The end of PyTorch's ReduceOp. */
struct reduction_tail {
    uintptr_t source, outputs[2], buffers[3];
    int64_t base_index;
    bool accumulates;
    uint8_t is_final;
    int32_t output_count;
};

/* No allocation is there. All kernels that wait for their peers poll it and set it. */
enum { FLAG_OF_PEERS = 64 };

static struct extension known = {.of = RECORD_KERNEL, .size = sizeof(_Atomic enum convention)};
static THREAD_LOCAL void *own;

void conventions_start(void) { extension_reserve(&known); }

static bool is_librarys(const struct kernel *kernel, struct site site) {
    struct module caller;
    return kernel->is_frameworks || libraries_of(site.native) & LIBRARY_NVIDIA ||
           (site.native && libraries_caller(site.native, &caller) && library_is(LIBRARY_ID_PYTORCH, caller.name));
}

static enum convention convention_of(const struct kernel *kernel, struct site site) {
    _Atomic enum convention *kept = extension_of(kernel, &known);
    for (size_t i = 0; *kept == CONVENTION_UNKNOWN && i < COUNT_OF(kernels); i++) {
        if (glob_matches(kernels[i].symbol, kernel->symbol)) *kept = kernels[i].convention;
    }
    if (*kept == CONVENTION_UNKNOWN) *kept = is_librarys(kernel, site) ? CONVENTION_NO_FLAGS : CONVENTION_NONE;
    return *kept;
}

static uintptr_t word_at(const char *bytes) {
    uintptr_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static bool is_allocated(uintptr_t address, struct allocation *found) {
    return address >> 16 && allocations_find(address, found);
}

/* The type of the elements is not known, so each counts as one byte. A word that points nowhere shows that the layout
 * is another. */
static size_t claim_operands(const char *pointers, size_t count, uint64_t elements, struct claim *claims) {
    if (count > OPERANDS_MAX) return 0;
    for (size_t i = 0; i < count; i++) {
        struct allocation found;
        uintptr_t start = word_at(pointers + i * sizeof start);
        if (!is_allocated(start, &found)) return 0;
        claims[i] = claim_of(start, elements, i == 0 ? TOUCH_WRITE : TOUCH_READ);
    }
    return count;
}

size_t conventions_take_operands(struct claim claims[CONVENTION_CLAIMS_MAX]) {
    const struct operands *operands = operands_of_call;
    operands_of_call = NULL;
    return operands ? claim_operands((const char *)operands, sizeof *operands / sizeof(uintptr_t), 1, claims) : 0;
}

static size_t claim_pytorch(const struct kernel *kernel, enum convention convention, const char *bytes,
                            struct claim *claims) {
    const struct parameter *parameters = kernel->parameters;
    size_t count = kernel->parameter_count;
    if (convention == CONVENTION_REDUCTION) {
        struct reduction_tail tail;
        if (count != 1 || parameters[0].size < sizeof tail) return 0;
        memcpy(&tail, bytes + parameters[0].size - sizeof tail, sizeof tail);
        bool fits = tail.is_final == 1 && (tail.output_count == 1 || tail.output_count == 2);
        return fits ? claim_operands((const char *)(uintptr_t[]){tail.outputs[0], tail.source}, 2, 1, claims) : 0;
    }
    int32_t elements = count > 1 && parameters[0].size == sizeof elements ? (int32_t)word_at(bytes) : 0;
    if (elements <= 0) return 0;
    if (convention == CONVENTION_CONTIGUOUS)
        return count > 2 ? claim_operands(bytes + parameters[2].offset, parameters[2].size / sizeof(uintptr_t),
                                          (uint64_t)elements, claims)
                         : 0;
    for (size_t operands = 1; count == 2 && operands <= OPERANDS_MAX; operands++) {
        size_t offset = rounded_up(OFFSETS_BYTES + operands * OFFSETS_BYTES_PER_OPERAND, sizeof(uintptr_t));
        size_t end = offset + operands * sizeof(uintptr_t);
        if (end <= parameters[1].size && parameters[1].size - end <= FUNCTOR_BYTES_MAX)
            return claim_operands(bytes + parameters[1].offset + offset, operands, 1, claims);
    }
    return 0;
}

/* The padding of a struct can hold old addresses, and the end of one allocation can be the start of the next. */
static size_t claim_pointers(const struct kernel *kernel, const char *bytes, struct claim *claims) {
    size_t count = 0;
    for (size_t i = 0; i < kernel->parameter_count && count < CONVENTION_CLAIMS_MAX / 3; i++) {
        struct allocation found;
        uintptr_t address =
            kernel->parameters[i].size == sizeof address ? word_at(bytes + kernel->parameters[i].offset) : 0;
        if (!is_allocated(address, &found)) continue;
        bool may_be_an_end = count && !found.pooled && address == found.start && allocations_find(address - 1, &found);
        if (!may_be_an_end) claims[count++] = claim_of(address, 1, TOUCH_HOLD);
    }
    return count;
}

static size_t add_flag(struct claim *claims, size_t count, uintptr_t start, uint64_t size) {
    for (size_t i = 0; i < count; i++) {
        if (claims[i].touch == TOUCH_POLL && claims[i].region.start == start) return count;
    }
    if (count + 4 > CONVENTION_CLAIMS_MAX) start = 0, size = UINTPTR_MAX;
    if (count + 2 > CONVENTION_CLAIMS_MAX) return count;
    claims[count++] = claim_of(start, size, TOUCH_POLL);
    claims[count++] = claim_of(start, size, TOUCH_SIGNAL);
    return count;
}

/* Any memory that the user's kernel can reach can hold a flag. */
size_t conventions_claims(const struct kernel *kernel, void *const *arguments, void *const *extra, struct site site,
                          struct claim claims[CONVENTION_CLAIMS_MAX]) {
    char *bytes = kernel ? thread_memory(&own, ARGUMENT_BYTES_MAX + sizeof(uintptr_t), NULL) : NULL;
    if (!bytes) return 0;
    size_t size = kernel_copy_arguments(kernel, arguments, extra, bytes);
    enum convention convention = convention_of(kernel, site);
    size_t count = size && convention > CONVENTION_NO_FLAGS ? claim_pytorch(kernel, convention, bytes, claims) : 0;
    if (size && !count) count = claim_pointers(kernel, bytes, claims);
    if (kernel->communicates) count = add_flag(claims, count, FLAG_OF_PEERS, 1);

    for (size_t at = 0; convention == CONVENTION_NONE && at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        struct allocation found;
        uintptr_t address = word_at(bytes + at);
        if (is_allocated(address, &found))
            count =
                found.pooled ? add_flag(claims, count, address, 1) : add_flag(claims, count, found.start, found.size);
    }
    return count;
}
