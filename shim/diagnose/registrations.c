/* Host memory that cannot be registered. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "diagnose/explainers.h"
#include "diagnose/integers.h"
#include "diagnose/wrong_memory.h"
#include "util/mappings.h"

struct range {
    const char *name;
    uintptr_t start, end;
};

static bool explain_overlap(const struct failed_call *failed, struct range range, struct explanation *explanation) {
    struct allocation earlier;
    if (!allocations_find_lowest(range.start, range.end, &earlier)) return false;
    struct pointer pointer = pointer_in_table(max_u64(range.start, earlier.start));
    if (earlier.kind != ALLOCATION_REGISTERED) {
        explain_as(explanation, earlier.kind == ALLOCATION_PINNED ? CAUSE_ALREADY_REGISTERED : CAUSE_WRONG_MEMORY,
                   "the range has %s, of %s, and only ordinary host memory can be registered",
                   pointer_memory(&pointer).chars, phrase_of_allocation(&earlier).chars);
        return explain_hint(explanation, "leave the call out: the GPU can already use that memory");
    }
    bool is_same = earlier.start == range.start && allocation_end(&earlier) == range.end;
    uint64_t shared = min_u64(range.end, allocation_end(&earlier)) - max_u64(range.start, earlier.start);
    explain_as(explanation, CAUSE_ALREADY_REGISTERED, "%s the %s that %s already registered at %s",
               is_same ? "this range is" : phrase("this range has %" PRIu64 " of", shared).chars,
               phrase_of_size(earlier.size).chars, earlier.size == 1 ? "was" : "were",
               phrase_of_site(earlier.allocated, NULL).chars);
    if (earlier.start > range.start)
        explain_place(explanation, "allocated", earlier.allocated, "the other range was registered", 0);
    return explain_hint(explanation,
                        "register memory once, or call %s on 0x%" PRIxPTR
                        " first; free and delete do not unregister, and their addresses are used again",
                        failed_advice(failed, "cudaHostUnregister", "cuMemHostUnregister").chars, earlier.start);
}

static bool has_hole(uintptr_t first_page, uint64_t size) {
    return msync((void *)first_page, size, MS_ASYNC) != 0 && errno == ENOMEM;
}

static bool explain_hole(struct range range, struct explanation *explanation) {
    uint64_t page = (uint64_t)getpagesize();
    uintptr_t first = range.start & -page;
    uint64_t mapped = 0;
    uint64_t too_many = (range.end - first - 1) / page + 1;
    if (!has_hole(first, too_many * page)) return false;
    while (too_many - mapped > 1) {
        uint64_t middle = mapped + (too_many - mapped) / 2;
        *(has_hole(first, middle * page) ? &too_many : &mapped) = middle;
    }
    explain_as(
        explanation, CAUSE_OUT_OF_RANGE, "the size is %s, but the process has memory for only %" PRIu64 " from %s on",
        phrase_of_size(range.end - range.start).chars, mapped ? first + mapped * page - range.start : 0, range.name);
    return explain_hint(explanation, "pass the start of a live buffer, and its size in bytes");
}

static bool explain_read_only(const struct failed_call *failed, struct range range, struct explanation *explanation) {
    struct mapping mapping;
    if (failed_word(failed, "[Ff]lags") & REGISTER_READ_ONLY || !mapping_at(range.start, &mapping)) return false;
    free(mapping.name);
    if (mapping.is_writable) return false;
    explain_as(explanation, CAUSE_MISSING_FLAG, "%s is memory that the process cannot write", range.name);
    return explain_hint(explanation, "pass the flag %s, or map the memory writable",
                        failed_spelling(failed, "cudaHostRegisterReadOnly", "CU_MEMHOSTREGISTER_READ_ONLY"));
}

bool explain_registration(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *size = &failed->args[1];
    struct range range = {failed->args[0].name, failed->args[0].number, failed->args[0].number + size->number};
    struct pointer pointer = pointer_in_table(range.start);
    if (pointer.state == POINTER_NULL) return explain_null_pointer(range.name, &pointer, explanation);
    if ((int64_t)size->number < 0) return explain_negative(explanation, CAUSE_OUT_OF_RANGE, size->name, size->number);
    if (range.end <= range.start) return false;
    if (failed->code == CODE_ALREADY_REGISTERED || pointer.state == POINTER_LIVE)
        return explain_overlap(failed, range, explanation);
    return explain_hole(range, explanation) || explain_read_only(failed, range, explanation);
}
