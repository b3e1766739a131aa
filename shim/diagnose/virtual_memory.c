#include "diagnose/virtual_memory.h"

#include <inttypes.h>
#include <unistd.h>

#include "diagnose/bad_handles.h"
#include "diagnose/device_number.h"
#include "diagnose/explainers.h"
#include "diagnose/wrong_memory.h"
#include "process/driver.h"

static struct memory_location own_location(const struct failed_call *failed) {
    return (struct memory_location){LOCATION_DEVICE, failed->gpu ? failed->gpu->index : 0};
}

/* 0 if the driver does not tell. */
static size_t granule_of(const struct failed_call *failed) {
    struct physical_memory properties = {PHYSICAL_PINNED, 0, LOCATION_DEVICE, .gpu = own_location(failed).id};
    size_t granule = 0;
    if (failed_argument(failed, "prop") && !failed_read(failed, "prop", &properties, sizeof properties)) return 0;
    return DRIVER(cuMemGetAllocationGranularity, &granule, &properties, 0) == CODE_SUCCESS ? granule : 0;
}

static bool explain_granularity(const struct failed_call *failed, struct explanation *explanation) {
    size_t granule = granule_of(failed);
    for (const struct arg *arg = failed->args; granule && arg < failed->args + failed->arg_count; arg++) {
        bool is_address = glob_matches(failed_is(failed, "*Reserve") ? "addr" : "ptr", arg->name);
        if ((!is_address && !glob_matches("@(size|offset)", arg->name)) || arg->number % granule == 0) continue;
        explain_as(explanation, CAUSE_MISALIGNED, "%s is %s, which is not a multiple of the granularity, %s", arg->name,
                   args_format(arg).chars, phrase_of_size(granule).chars);
        return explain_hint(explanation, "%s; cuMemGetAllocationGranularity gives the granularity",
                            strcmp(arg->name, "size") == 0
                                ? phrase("round it up to %" PRIu64, rounded_up(arg->number, granule)).chars
                                : "keep every address and offset a multiple of it");
    }
    uint64_t alignment = failed_word(failed, "alignment");
    if (!(alignment & (alignment - 1))) return false;
    explain_as(explanation, CAUSE_MISALIGNED, "alignment is %" PRIu64 ", which is not a power of two", alignment);
    return explain_hint(explanation, "pass 0 for the default; the size comes before the alignment");
}

static bool holds(const struct handle_record *record, const void *address) {
    return *(const uintptr_t *)address - record->value < record->size;
}

static bool holds_now(const struct handle_record *record, const void *address) {
    return !record->destroyed.call && holds(record, address);
}

static bool explain_unreserved(const struct failed_call *failed, uintptr_t address, struct explanation *explanation) {
    struct handle_record range;
    struct pointer pointer = pointer_look_up(address);
    if (!handles_are_complete(HANDLE_RESERVATION) || pointer_is(&pointer, ALLOCATION_VIRTUAL) ||
        pointer_is(&pointer, ALLOCATION_OTHER))
        return false;
    if (pointer.state == POINTER_UNKNOWN && handles_search(HANDLE_RESERVATION, holds, &address, &range))
        return explain_unfit_handle(failed, "ptr", HANDLE_RESERVATION, range.value, explanation);
    explain_as(explanation, CAUSE_WRONG_MEMORY, "ptr is %sin no range from cuMemAddressReserve",
               pointer.state == POINTER_LIVE ? phrase("%s, and ", pointer_memory(&pointer).chars).chars : "");
    return explain_hint(explanation,
                        "this call is only for addresses that cuMemAddressReserve gave, and mappings in them");
}

static bool explain_map(const struct failed_call *failed, uintptr_t start, uint64_t size,
                        struct explanation *explanation) {
    struct allocation mapping;
    struct handle_record memory;
    uint64_t offset = failed_word(failed, "offset");
    if (allocations_find_lowest(start, start + size, &mapping) && mapping.kind == ALLOCATION_VIRTUAL) {
        explain_as(explanation, CAUSE_ALREADY_MAPPED, "the range overlaps %s", phrase_of_allocation(&mapping).chars);
        if (mapping.start > start) explain_place(explanation, "allocated", mapping.allocated, "that was mapped", 0);
        return explain_hint(explanation, "map behind it, at 0x%" PRIxPTR ", or call cuMemUnmap first",
                            allocation_end(&mapping));
    }
    if (!failed_handle(failed, "handle", HANDLE_PHYSICAL, &memory)) return false;
    if (size > memory.size || (size < memory.size && !offset && failed->code == CODE_NOT_SUPPORTED)) {
        explain_as(explanation, size > memory.size ? CAUSE_OUT_OF_RANGE : CAUSE_BAD_VALUE,
                   "size is %" PRIu64 ", but %s has %s", size, explain_handle(explanation, &memory).chars,
                   phrase_of_size(memory.size).chars);
    } else if (offset) {
        explain_as(explanation, CAUSE_BAD_VALUE, "offset is %" PRIu64 ", but must be 0", offset);
    } else {
        return false;
    }
    return explain_hint(explanation, "map each handle whole; to map in parts, call cuMemCreate for each part");
}

/* For the calls that take whole mappings. */
static bool explain_partial(uintptr_t start, uint64_t size, struct explanation *explanation) {
    struct allocation mapping;
    for (uintptr_t at = start; at - start < size; at = allocation_end(&mapping)) {
        if (!allocations_find(at, &mapping)) {
            if (pointer_look_up(at).state == POINTER_LIVE) return false;
            explain_as(explanation, CAUSE_NOT_MAPPED, "%s",
                       at == start ? "nothing is mapped at the start of the range"
                                   : phrase("only the first %" PRIuPTR " of the range's %" PRIu64 " bytes are mapped",
                                            at - start, size)
                                         .chars);
            return explain_hint(explanation, "pass only what cuMemMap has mapped, and not the whole reservation");
        }
        if (mapping.start < start || allocation_end(&mapping) - start > size) {
            explain_as(explanation, CAUSE_BAD_VALUE, "the range takes in only a part of %s",
                       phrase_of_allocation(&mapping).chars);
            return explain_hint(explanation, "pass whole mappings: that one has %zu bytes from 0x%" PRIxPTR " on",
                                mapping.size, mapping.start);
        }
    }
    return false;
}

static bool explain_address_free(const struct handle_record *range, uintptr_t start, uint64_t size,
                                 struct explanation *explanation) {
    struct allocation mapping;
    if (allocations_find_lowest(start, start + size, &mapping)) {
        explain_as(explanation, CAUSE_ALREADY_MAPPED, "the range still holds %s", phrase_of_allocation(&mapping).chars);
        if (mapping.start > start) explain_place(explanation, "allocated", mapping.allocated, "that was mapped", 0);
        return explain_hint(explanation, "call cuMemUnmap on each mapping first");
    }
    if (start == range->value && size == range->size) return false;
    explain_as(explanation, start == range->value ? CAUSE_BAD_VALUE : CAUSE_INTERIOR_POINTER,
               "this is %" PRIu64 " bytes at offset %" PRIu64 " of %s, which has %" PRIu64
               " and can only be freed whole",
               size, start - range->value, explain_handle(explanation, range).chars, range->size);
    return explain_hint(explanation, "pass the address and the size of the reservation, unchanged");
}

bool explain_virtual_range(const struct failed_call *failed, struct explanation *explanation) {
    uintptr_t start = failed_word(failed, "ptr");
    uint64_t size = failed_word(failed, "size");
    struct handle_record range;
    if (failed_is(failed, "*@(Create|Reserve)")) return explain_granularity(failed, explanation);
    if (!handles_search(HANDLE_RESERVATION, holds_now, &start, &range))
        return explain_unreserved(failed, start, explanation);
    if (failed_is(failed, "*AddressFree")) return explain_address_free(&range, start, size, explanation);
    if (explain_granularity(failed, explanation)) return true;
    if (!failed_is(failed, "cuMemMap")) return explain_partial(start, size, explanation);
    if (explain_map(failed, start, size, explanation)) return true;
    uintptr_t end = range.value + range.size;
    if (size <= end - start || handles_search(HANDLE_RESERVATION, holds_now, &end, &(struct handle_record){0}))
        return false;
    explanation->likelihood = "likely"; /* the driver can have reserved more than it was asked for */
    explain_as(explanation, CAUSE_OUT_OF_RANGE,
               "it maps %" PRIu64 " bytes at offset %" PRIu64 " of %s, which has %" PRIu64 ": %" PRIu64 " too many",
               size, start - range.value, explain_handle(explanation, &range).chars, range.size, size - (end - start));
    return explain_hint(explanation, "reserve more; addresses cost no memory");
}

bool explain_unusable_range(const struct failed_call *failed, const char *name, const struct pointer *pointer,
                            struct explanation *explanation) {
    struct handle_record range;
    if (pointer->state == POINTER_UNKNOWN && handles_search(HANDLE_RESERVATION, holds_now, &pointer->address, &range)) {
        explain_as(explanation, CAUSE_NOT_MAPPED, "%s is at offset %" PRIu64 " of %s, where no memory is mapped", name,
                   pointer->address - range.value, explain_handle(explanation, &range).chars);
        return explain_hint(explanation, "call cuMemCreate, cuMemMap and cuMemSetAccess for it first");
    }
    struct memory_location location = own_location(failed);
    uint64_t access = ACCESS_READ_WRITE;
    if (!pointer_is(pointer, ALLOCATION_VIRTUAL) || !failed->gpu ||
        DRIVER(cuMemGetAccess, &access, &location, pointer->address) != CODE_SUCCESS || access != ACCESS_NONE)
        return false;
    if (pointer->allocation.gpu != location.id) explanation->likelihood = "likely";
    explain_as(explanation, CAUSE_NOT_MAPPED, "%s is in %s, but GPU %d has been given no access to it", name,
               phrase_of_allocation(&pointer->allocation).chars, location.id);
    return explain_hint(explanation, "call cuMemSetAccess after cuMemMap");
}
