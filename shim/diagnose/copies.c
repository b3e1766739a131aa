/* A copy or a memset that was refused. The driver takes any memory that it knows for either side, whatever the
 * direction says, so only an address that it does not know can be on the wrong side. */
#include <inttypes.h>

#include "api/copy_abi.h"
#include "diagnose/array_copies.h"
#include "diagnose/copy_ranges.h"
#include "diagnose/explainers.h"
#include "diagnose/virtual_memory.h"
#include "process/readable.h"
#include "state/peers.h"

struct end {
    const struct side *side;
    struct pointer pointer;
};

struct copy {
    const struct failed_call *failed;
    struct transfer transfer;
    struct end dst, src;
};

typedef bool end_check(const struct copy *copy, const struct end *end, struct explanation *explanation);

static struct end look_at(const struct side *side) {
    struct end end = {side, {0}};
    if (!side_has_address(side)) return end;
    end.pointer = pointer_look_up(side->pointer);
    if (side->kind == SIDE_DEVICE || !readable((const void *)side->pointer, 8)) pointer_look_closer(&end.pointer);
    return end;
}

static bool is_null(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    (void)copy;
    uintptr_t address = end->pointer.address;
    if (end->pointer.state != POINTER_NULL) return false;
    explain_as(explanation, CAUSE_NULL_POINTER, "%s is %s", end->side->name,
               address ? phrase("0x%" PRIxPTR ", a null pointer plus an offset", address).chars : "a null pointer");
    return explain_hint(explanation,
                        "allocate it before this call; if you do, see that the allocation succeeded, and "
                        "that it set this variable and not a copy of it");
}

static bool is_freed(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    (void)copy;
    const struct pointer *pointer = &end->pointer;
    if (pointer->state != POINTER_FREED) return false;
    explain_as(explanation, CAUSE_NOT_ALLOCATED, "%s is %s", end->side->name, pointer_freed_text(pointer).chars);
    struct allocation below;
    bool may_overshoot =
        allocations_find_highest(0, pointer->address, &below) && (pointer->address - below.start) / 8 < below.size;
    return explain_hint(
        explanation, "free the memory only after its last use, or allocate it again%s",
        may_overshoot ? "; if it is meant for the allocation before, check the offset that is added to it" : "");
}

static bool overruns(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    if (end->side->kind == SIDE_SYMBOL) return explain_symbol_overrun(&copy->transfer, end->side, explanation);
    return end->pointer.state == POINTER_LIVE &&
           explain_overrun(&copy->transfer, end->side, &end->pointer, explanation);
}

static bool has_short_pitch(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    const struct transfer *transfer = &copy->transfer;
    bool has_rows = transfer->height > 1 || copy->failed->code == CODE_INVALID_PITCH;
    if (!side_has_address(end->side) || !has_rows || end->side->pitch >= transfer->width) return false;
    explain_as(explanation, CAUSE_BAD_PITCH, "each row is %" PRIu64 " bytes wide, but the pitch of %s is only %" PRIu64,
               transfer->width, end->side->name, end->side->pitch);
    return explain_hint(explanation,
                        "a pitch is the distance from one row to the next, in bytes: pass the one from "
                        "cudaMallocPitch, or the width if the rows have no padding");
}

static bool has_bad_layout(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    const struct transfer *transfer = &copy->transfer;
    const struct side *side = end->side;
    if (!side_has_address(side) || !side->pitch || transfer->height * transfer->depth < 2) return false;
    uint64_t rows = side->slice / side->pitch;
    if (transfer->depth > 1 && rows < side->origin[1] + transfer->height) {
        explain_as(explanation, CAUSE_BAD_PITCH,
                   "it takes %" PRIu64 " rows of each layer, starting at %" PRIu64
                   ", but a layer of %s has only %" PRIu64,
                   transfer->height, side->origin[1], side->name, rows);
        return explain_hint(explanation, "set its %s to the number of rows in a layer",
                            failed_spelling(copy->failed, "ysize", "srcHeight or dstHeight"));
    }
    if (!side->origin[0] || side->origin[0] + transfer->width <= side->pitch) return false;
    explain_as(explanation, CAUSE_BAD_PITCH,
               "it takes %" PRIu64 " bytes of each row, starting at %" PRIu64 ", but the pitch of %s is only %" PRIu64,
               transfer->width, side->origin[0], side->name, side->pitch);
    return explain_hint(explanation, "lower the width or the offset; both are in bytes");
}

static bool is_unusable(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    return side_has_address(end->side) &&
           explain_unusable_range(copy->failed, end->side->name, &end->pointer, explanation);
}

static bool explain_direction(const struct copy *copy, const struct end *on_host, struct explanation *explanation) {
    bool to_device = on_host == &copy->src;
    const struct transfer *transfer = &copy->transfer;
    const char *right = api_constant("cudaMemcpyKind", to_device ? COPY_HOST_TO_DEVICE : COPY_DEVICE_TO_HOST);
    const char *dst = transfer->dst.name;
    const char *src = transfer->src.name;
    explain_as(explanation, CAUSE_WRONG_DIRECTION, "%s is %s and %s is %s, but %s", dst,
               to_device ? "on the device" : "host memory", src, to_device ? "host memory" : "on the device",
               transfer->kind ? phrase("kind is %s", transfer->kind).chars : "the call says otherwise");
    const struct side *on_device = to_device ? &transfer->dst : &transfer->src;
    struct phrase otherwise = on_device->kind == SIDE_HOST
                                  ? phrase("if the direction is right, swap %s and %s", dst, src)
                                  : phrase("to copy within the GPU, pass device memory as %s%s", to_device ? src : dst,
                                           pointer_variable_advice(&on_host->pointer));
    if (transfer->kind) return explain_hint(explanation, "pass %s or cudaMemcpyDefault; %s", right, otherwise.chars);
    return explain_hint(explanation, "copy %s, as %s and the runtime's %s do; %s",
                        to_device ? "from host to device" : "from device to host",
                        to_device ? "cuMemcpyHtoD" : "cuMemcpyDtoH", right, otherwise.chars);
}

static bool is_on_host(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    const struct failed_call *failed = copy->failed;
    bool is_set = copy->transfer.src.kind == SIDE_ABSENT;
    if (end->side->kind != SIDE_DEVICE || end->pointer.state != POINTER_HOST) return false;
    if (is_set && failed->gpu && failed->gpu->reaches_host) return false;

    const struct end *other = end == &copy->dst ? &copy->src : &copy->dst;
    const struct pointer *opposite = &other->pointer;
    bool other_is_on_device = pointer_is_on_gpu(opposite) || other->side->kind >= SIDE_SYMBOL ||
                              (opposite->state == POINTER_LIVE && opposite->allocation.kind == ALLOCATION_MANAGED);
    bool is_swapped = other_is_on_device && other->side->kind == SIDE_HOST;
    bool has_extra_ampersand = pointer_holds_allocation(&end->pointer) && !is_swapped;
    if (other_is_on_device && !has_extra_ampersand && !strstr(failed->name, "Peer")) {
        return explain_direction(copy, end, explanation);
    }
    const char *name = end->side->name;
    explain_as(explanation, CAUSE_HOST_POINTER, "%s is %s, but this call needs device memory there", name,
               pointer_memory(&end->pointer).chars);
    if (has_extra_ampersand) {
        return explain_hint(explanation, "%s is the address of a variable that holds a device pointer: leave out the &",
                            name);
    }
    return explain_hint(explanation, "pass memory from cudaMalloc as %s; for host memory alone, use %s%s", name,
                        is_set ? "memset" : "memcpy", pointer_variable_advice(&end->pointer));
}

static bool is_stray(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    if (end->side->kind != SIDE_DEVICE || end->pointer.state != POINTER_UNKNOWN) return false;
    if (explain_near_miss(&copy->transfer, end->side, explanation)) return true;
    explain_as(explanation, CAUSE_NOT_ALLOCATED, "%s lies in no live allocation of device memory", end->side->name);
    return explain_hint(explanation,
                        "see that %s was set by an allocation that succeeded, in this process, and that "
                        "any offset added to it is right",
                        end->side->name);
}

/* Copies reach any GPU, and memsets do not always. */
static bool is_on_another_gpu(const struct copy *copy, const struct end *end, struct explanation *explanation) {
    const struct gpu *gpu = copy->failed->gpu;
    const struct allocation *allocation = &end->pointer.allocation;
    if (copy->transfer.src.kind != SIDE_ABSENT || end->pointer.state != POINTER_LIVE ||
        !peers_shut_out(gpu, allocation)) {
        return false;
    }
    explanation->likelihood = "likely";
    explain_as(explanation, CAUSE_WRONG_DEVICE, "%s is memory of GPU %d, but the current device is GPU %d",
               end->side->name, allocation->gpu, gpu->index);
    return explain_hint(explanation, "call cudaSetDevice(%d) first, and use a stream of that GPU", allocation->gpu);
}

/* The runtime refuses a kind that is none, or that contradicts a symbol or an array. */
static bool has_bad_kind(const struct copy *copy, struct explanation *explanation) {
    const struct transfer *transfer = &copy->transfer;
    const struct arg *number = failed_number(copy->failed, "kind");
    if (!transfer->kind) {
        explain_as(explanation, CAUSE_BAD_VALUE, "kind is %s no cudaMemcpyKind",
                   number ? phrase("%d, which is", (int)number->number).chars : "set to a value that is");
        return explain_hint(explanation, "pass cudaMemcpyDefault or a direction; the size comes before the kind");
    }
    bool to_device = transfer->dst.kind >= SIDE_SYMBOL;
    bool from_device = transfer->src.kind >= SIDE_SYMBOL;
    bool contradicts = (to_device && glob_matches("*ToHost", transfer->kind)) ||
                       (from_device && glob_matches("*HostTo*", transfer->kind));
    if (!contradicts) return false;
    explain_as(explanation, CAUSE_WRONG_DIRECTION, "this call copies %s the device, but kind is %s",
               to_device ? "to" : "from", transfer->kind);
    int right = !from_device ? COPY_HOST_TO_DEVICE : !to_device ? COPY_DEVICE_TO_HOST : COPY_DEVICE_TO_DEVICE;
    return explain_hint(explanation, "pass %s or cudaMemcpyDefault", api_constant("cudaMemcpyKind", right));
}

static bool on_either_end(end_check *check, const struct copy *copy, struct explanation *explanation) {
    return check(copy, &copy->dst, explanation) || check(copy, &copy->src, explanation);
}

static bool explain_one(const struct copy *copy, struct explanation *explanation) {
    static end_check *const checks[] = {is_null,     has_short_pitch, has_bad_layout, is_freed,         overruns,
                                        is_unusable, is_on_host,      is_stray,       is_on_another_gpu};
    if (copy->failed->code == CODE_INVALID_DIRECTION) return has_bad_kind(copy, explanation);
    if (copy->failed->code == CODE_INVALID_PITCH)
        return on_either_end(has_short_pitch, copy, explanation) || on_either_end(has_bad_layout, copy, explanation);
    if (transfer_span(&copy->transfer, &copy->transfer.dst) == 0) return false;
    if (explain_negative_size(&copy->transfer, explanation)) return true;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (on_either_end(checks[i], copy, explanation)) return true;
    }
    return false;
}

static void describe(struct end *end, struct explanation *explanation) {
    if (!side_has_address(end->side)) return;
    pointer_look_closer(&end->pointer);
    explain_pointer(explanation, end->side->name, &end->pointer);
}

bool explain_copy(const struct failed_call *failed, struct explanation *explanation) {
    struct copy copy = {.failed = failed};
    for (size_t i = 0; transfer_read(failed, i, &copy.transfer); i++) {
        if (failed->code != CODE_INVALID_DIRECTION && explain_array_copy(failed, &copy.transfer, explanation))
            return true;
        if (failed->code == CODE_INVALID_HANDLE) return false;
        copy.dst = look_at(&copy.transfer.dst);
        copy.src = look_at(&copy.transfer.src);
        if (!explain_one(&copy, explanation)) continue;
        describe(&copy.dst, explanation);
        describe(&copy.src, explanation);
        return true;
    }
    return false;
}
