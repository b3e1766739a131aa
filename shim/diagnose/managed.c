/* Advice, prefetches, questions and attachments that managed memory does not take, or that other memory gets. */
#include <inttypes.h>

#include "diagnose/device_number.h"
#include "diagnose/explainers.h"
#include "diagnose/wrong_memory.h"
#include "state/streams.h"

enum { ADVICE_PREFER = 3, ADVICE_ACCESSED_BY = 5, ADVICE_NOT_ACCESSED_BY = 6, RANGE_ACCESSED_BY = 3 };

static bool explain_destination(const struct failed_call *failed, struct explanation *explanation) {
    uint64_t advice = failed_word(failed, "advice");
    bool is_access = advice == ADVICE_ACCESSED_BY || advice == ADVICE_NOT_ACCESSED_BY;
    if (!failed_argument(failed, "location.type") || (advice && advice != ADVICE_PREFER && !is_access)) return false;
    struct memory_location location = {(int)failed_word(failed, "location.type"),
                                       (int)failed_word(failed, "location.id")};
    if (explain_location(failed, "location", location, explanation)) return true;
    if (!is_access || location.type < LOCATION_HOST_NODE) return false;
    explain_as(explanation, CAUSE_BAD_VALUE, "this advice takes a GPU or the host as a whole, and no NUMA node");
    return explain_hint(explanation, "set location.type to %s",
                        failed_spelling(failed, "cudaMemLocationTypeHost", "CU_MEM_LOCATION_TYPE_HOST"));
}

static bool explain_attachment(const struct failed_call *failed, const struct pointer *pointer,
                               struct explanation *explanation) {
    uint64_t length = failed_word(failed, "length");
    if (failed_word(failed, "flags") == ATTACH_SINGLE && failed_stream(failed) <= STREAM_LEGACY) {
        explain_as(explanation, CAUSE_BAD_FLAGS, "memory cannot be attached to the legacy default stream alone");
        return explain_hint(explanation, "pass a stream that you created, or the flag %s",
                            failed_spelling(failed, "cudaMemAttachGlobal", "CU_MEM_ATTACH_GLOBAL"));
    }
    if (!pointer_is(pointer, ALLOCATION_MANAGED)) return false;
    bool is_start = pointer->address == pointer->allocation.start;
    if (is_start && (!length || length == pointer->allocation.size)) return false;
    explain_as(explanation, is_start ? CAUSE_BAD_VALUE : CAUSE_INTERIOR_POINTER,
               "only a whole allocation can be attached, but this is %s %s",
               is_start ? phrase("%s of", phrase_of_size(length).chars).chars : pointer_offset(pointer).chars,
               phrase_of_allocation(&pointer->allocation).chars);
    return explain_hint(explanation, "pass the allocation's start, and 0 for the length");
}

static bool explain_data_size(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *size = failed_number(failed, "dataSize");
    bool is_list = failed_word(failed, "attribute") == RANGE_ACCESSED_BY;
    if (!size || (is_list ? size->number && size->number % sizeof(int) == 0 : size->number == sizeof(int)))
        return false;
    explain_as(explanation, CAUSE_BAD_VALUE, "dataSize is %" PRIu64 ", but this attribute takes %s4 bytes",
               size->number, is_list ? "a multiple of " : "");
    return explain_hint(explanation, "pass %s, and its size", is_list ? "an array of int" : "the address of an int");
}

static bool explain_unsupported(const struct failed_call *failed, struct explanation *explanation) {
    if (failed->code != CODE_INVALID_DEVICE || !failed->gpu ||
        contexts_gpu_attribute(failed->gpu, DEVICE_SHARES_MANAGED))
        return false;
    explanation->likelihood = "likely";
    explain_as(explanation, CAUSE_WRONG_DEVICE,
               "GPU %d cannot use managed memory at the same time as the host, as under WSL, so it takes no such call",
               failed->gpu->index);
    return explain_hint(explanation, "skip the call where cudaDevAttrConcurrentManagedAccess is 0");
}

bool explain_managed(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *arg = failed_pointer(failed, "@(devPtr|dptr)");
    if (!arg || explain_destination(failed, explanation) || explain_unsupported(failed, explanation)) return arg;
    if (failed->code == CODE_INVALID_DEVICE) return false;
    struct pointer pointer = examine_pointer(arg->name, arg->number, explanation);
    bool is_on_host = pointer.state == POINTER_HOST || (pointer.state == POINTER_LIVE && pointer.allocation.on_host);
    bool takes_any_host = failed->gpu && failed->gpu->reaches_host && !failed_is(failed, "*RangeGet*");
    bool is_managed = pointer_is(&pointer, ALLOCATION_MANAGED);
    bool may_be_managed = is_on_host && (takes_any_host || pointer_is(&pointer, ALLOCATION_OTHER) ||
                                         pointer_is(&pointer, ALLOCATION_STREAM_ORDERED));
    if (!is_managed && !may_be_managed) {
        return explain_wrong_memory(arg->name, &pointer, "managed memory",
                                    "allocate it with cudaMallocManaged, or leave the call out: no other memory moves",
                                    explanation);
    }
    if (failed_is(failed, "*Attach*")) return explain_attachment(failed, &pointer, explanation);
    return explain_data_size(failed, explanation) ||
           (is_managed && explain_past_end(&pointer, "count", failed_word(failed, "count"), explanation));
}
