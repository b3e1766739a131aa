#include "diagnose/transfer.h"

#include <stdio.h>

#include "api/copy_abi.h"
#include "process/readable.h"

enum { BATCH_READ = 1 << 16 };

static uint64_t times(uint64_t a, uint64_t b) { return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a; }
static uint64_t plus(uint64_t a, uint64_t b) { return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a; }

uint64_t transfer_span(const struct transfer *transfer, const struct side *side) {
    if (!transfer->width || !transfer->height || !transfer->depth) return 0;
    uint64_t before_last_row = plus(times(transfer->depth - 1, side->slice), times(transfer->height - 1, side->pitch));
    return plus(before_last_row, transfer->width);
}

static struct side side_at(const char *name, enum side_kind kind, uintptr_t pointer, uint64_t pitch, uint64_t rows) {
    struct side side = {.kind = kind, .pointer = pointer, .pitch = pitch, .slice = times(pitch, rows)};
    snprintf(side.name, sizeof side.name, "%s", name);
    return side;
}

static struct side moved(struct side side, uint64_t x, uint64_t y, uint64_t z) {
    side.skipped = x + y * side.pitch + z * side.slice;
    memcpy(side.origin, (uint64_t[]){x, y, z}, sizeof side.origin);
    return side;
}

static void set_extent(struct transfer *transfer, struct copy_extent extent) {
    transfer->width = extent.width;
    transfer->height = extent.height;
    transfer->depth = extent.depth;
}

static void set_direction(struct transfer *transfer, unsigned kind) {
    transfer->kind = api_constant("cudaMemcpyKind", (int)kind);
    bool is_explicit = kind < COPY_DEFAULT;
    bool to_device = kind == COPY_HOST_TO_DEVICE || kind == COPY_DEVICE_TO_DEVICE;
    bool from_device = kind == COPY_DEVICE_TO_HOST || kind == COPY_DEVICE_TO_DEVICE;
    if (is_explicit && transfer->dst.kind == SIDE_ANY) transfer->dst.kind = to_device ? SIDE_DEVICE : SIDE_HOST;
    if (is_explicit && transfer->src.kind == SIDE_ANY) transfer->src.kind = from_device ? SIDE_DEVICE : SIDE_HOST;
}

static struct side driver_side(const char *end, const struct driver_side_3d *side) {
    enum side_kind kind = side->type == MEMORY_HOST      ? SIDE_HOST
                          : side->type == MEMORY_DEVICE  ? SIDE_DEVICE
                          : side->type == MEMORY_UNIFIED ? SIDE_ANY
                                                         : SIDE_ARRAY;
    struct phrase name = phrase("%s%s", end, kind == SIDE_HOST ? "Host" : "Device");
    uintptr_t pointer = kind == SIDE_HOST ? side->host : side->device;
    struct side read = side_at(name.chars, kind, pointer, side->pitch, side->height);
    read.array = side->array;
    if (side->type < MEMORY_HOST || side->type > MEMORY_UNIFIED) read.flaw = FLAW_NO_TYPE;
    return moved(read, side->x, side->y, side->z);
}

static struct side driver_side_2d(const char *end, const struct driver_side_2d *side) {
    return driver_side(
        end, &(struct driver_side_3d){side->x, side->y, .type = side->type, .host = side->host, .device = side->device,
                                      .array = side->array, .pitch = side->pitch});
}

static struct side runtime_side(const char *name, enum side_kind kind, const struct runtime_side_3d *side) {
    struct side read = side_at(name, side->array ? SIDE_ARRAY : kind, side->pointer, side->pitch, side->height);
    read.array = side->array;
    if (side->array && side->pointer) read.flaw = FLAW_BOTH;
    return moved(read, side->x, side->y, side->z);
}

#define READ(type, name, address)                                               \
    const struct type *name = address; /* NOLINT(bugprone-macro-parentheses) */ \
    if (!readable(name, sizeof *(name))) return false

static bool read_struct(const struct failed_call *failed, const void *params, struct transfer *transfer) {
    if (strstr(failed->name, "Memset")) {
        READ(set_node, set, params);
        transfer->dst = side_at("dst", SIDE_DEVICE, set->dst, set->pitch, 0);
        set_extent(transfer, (struct copy_extent){times(set->width, set->element_size), set->height, 1});
    } else if (strstr(failed->name, "2D")) {
        READ(driver_copy_2d, copy, params);
        transfer->dst = driver_side_2d("dst", &copy->dst);
        transfer->src = driver_side_2d("src", &copy->src);
        set_extent(transfer, (struct copy_extent){copy->width, copy->height, 1});
    } else if (!failed->is_runtime) {
        READ(driver_copy_3d, copy, params);
        transfer->dst = driver_side("dst", &copy->dst);
        transfer->src = driver_side("src", &copy->src);
        set_extent(transfer, copy->extent);
    } else if (strstr(failed->name, "Peer")) {
        READ(runtime_peer_copy_3d, copy, params);
        transfer->dst = runtime_side("dstPtr", SIDE_DEVICE, &copy->dst);
        transfer->src = runtime_side("srcPtr", SIDE_DEVICE, &copy->src);
        set_extent(transfer, copy->extent);
    } else {
        READ(runtime_copy_3d, copy, params);
        transfer->dst = runtime_side("dstPtr", SIDE_ANY, &copy->dst);
        transfer->src = runtime_side("srcPtr", SIDE_ANY, &copy->src);
        set_extent(transfer, copy->extent);
        set_direction(transfer, (unsigned)copy->kind);
    }
    transfer->counts_elements = failed->is_runtime && (transfer->dst.array || transfer->src.array);
    return true;
}

static struct side batch_side(struct phrase name, const struct batch_side_3d *side, struct copy_extent extent) {
    struct side read = side_at(name.chars, side->type == OPERAND_POINTER ? SIDE_ANY : SIDE_ARRAY, side->pointer,
                               side->row_length ? side->row_length : extent.width,
                               side->layer_height ? side->layer_height : extent.height);
    read.flaw = FLAW_UNREAD;
    return read;
}

static bool read_operation(const struct arg *list, size_t index, struct transfer *transfer) {
    READ(batch_copy_3d, copy, (const struct batch_copy_3d *)list->number + index);
    transfer->dst = batch_side(phrase("%s[%zu].dst", list->name, index), &copy->dst, copy->extent);
    transfer->src = batch_side(phrase("%s[%zu].src", list->name, index), &copy->src, copy->extent);
    set_extent(transfer, copy->extent);
    return true;
}

static bool read_item(const struct failed_call *failed, const char *list, size_t index, uint64_t *item) {
    const uint64_t *at = (const uint64_t *)value_or(failed_pointer(failed, list), 0) + index;
    if (!at || !readable(at, sizeof *at)) return false;
    *item = *at;
    return true;
}

static bool read_from_lists(const struct failed_call *failed, size_t index, struct transfer *transfer) {
    transfer->dst = side_at(phrase("dsts[%zu]", index).chars, SIDE_ANY, 0, 0, 0);
    transfer->src = side_at(phrase("srcs[%zu]", index).chars, SIDE_ANY, 0, 0, 0);
    transfer->width_name = "the size";
    return read_item(failed, "dsts", index, &transfer->dst.pointer) &&
           read_item(failed, "srcs", index, &transfer->src.pointer) &&
           read_item(failed, "sizes", index, &transfer->width);
}

/* The runtime's old copies that take a count go on from one row into the next. */
static struct side array_side(const struct failed_call *failed, struct side side, bool is_dst) {
    side.array = side.pointer;
    side.origin[0] = failed_word(failed, is_dst ? "@(wOffset?(Dst)|dstOffset)" : "@(wOffset?(Src)|srcOffset)");
    side.origin[1] = failed_word(failed, is_dst ? "hOffset?(Dst)" : "hOffset?(Src)");
    if (failed_number(failed, "count")) side.flaw = FLAW_UNREAD;
    return side;
}

/* `end` is "dst" or "src". */
static struct side named_side(const struct failed_call *failed, const char *end, const char *array_calls) {
    bool is_set = strstr(failed->name, "Memset");
    const struct arg *arg = failed_pointer(failed, phrase("%s?(Device|Host|Array)", end).chars);
    if (!arg) arg = failed_pointer(failed, end[0] == 'd' ? "@(devPtr|pitchedDevPtr.ptr|symbol)" : "symbol");
    if (!arg) return (struct side){0};
    enum side_kind kind = strcmp(arg->name, "symbol") == 0                                        ? SIDE_SYMBOL
                          : strstr(arg->name, "Array") || glob_matches(array_calls, failed->name) ? SIDE_ARRAY
                          : strstr(arg->name, "Host")                                             ? SIDE_HOST
                          : is_set || strstr(arg->name, "Device") || strstr(failed->name, "Peer") ? SIDE_DEVICE
                                                                                                  : SIDE_ANY;
    const struct arg *pitch = failed_number(failed, end[0] == 'd' ? "@(dpitch|dstPitch|?(*.)pitch)" : "spitch");
    struct side side = side_at(arg->name, kind, arg->number, value_or(pitch, 0),
                               value_or(failed_number(failed, "pitchedDevPtr.ysize"), 0));
    if (kind == SIDE_ARRAY) return array_side(failed, side, end[0] == 'd');
    return kind == SIDE_SYMBOL ? moved(side, value_or(failed_number(failed, "offset"), 0), 0, 0) : side;
}

static bool read_arguments(const struct failed_call *failed, struct transfer *transfer) {
    const struct arg *width = failed_number(failed, "@(count|ByteCount|size|N|?(extent.)[Ww]idth)");
    if (!width) return false;
    uint64_t element = glob_matches("*D16*", failed->name) ? 2 : glob_matches("*D32*", failed->name) ? 4 : 1;
    transfer->dst = named_side(failed, "dst", "*ToArray*");
    transfer->src = named_side(failed, "src", "*@(FromArray|ArrayTo)*");
    transfer->width = (int64_t)width->number < 0 ? width->number : times(width->number, element);
    transfer->width_name = width->name;
    transfer->height = value_or(failed_number(failed, "?(extent.)[Hh]eight"), 1);
    transfer->depth = value_or(failed_number(failed, "extent.depth"), 1);
    const struct call *call = failed->call;
    int kind_at = args_index(call->hook->function, "kind");
    if (kind_at >= 0) set_direction(transfer, (unsigned)call_word(call, kind_at));
    return true;
}

bool transfer_read(const struct failed_call *failed, size_t index, struct transfer *transfer) {
    if (!failed->is_runtime && failed->call->hook->function->since < FIRST_WITH_64_BITS) return false;
    *transfer = (struct transfer){.height = 1, .depth = 1, .width_name = "the width"};
    const struct arg *operations = failed_pointer(failed, "op?(List)");
    bool has_lists = failed_pointer(failed, "dsts");
    uint64_t count = operations || has_lists ? value_or(failed_number(failed, "@(numOps|count)"), 1) : 1;
    if (index >= min_u64(count, BATCH_READ)) return false;
    if (operations) return read_operation(operations, index, transfer);
    if (has_lists) return read_from_lists(failed, index, transfer);
    const struct arg *params = failed_pointer(failed, "@(p|pCopy|*Params)");
    return params ? read_struct(failed, (const void *)params->number, transfer) : read_arguments(failed, transfer);
}

bool transfer_of_node(const void *params, bool is_copy, struct transfer *transfer) {
    *transfer = (struct transfer){0};
    return read_struct(&(struct failed_call){.name = is_copy ? "Memcpy" : "Memset"}, params, transfer);
}

static bool read_node(const struct call *call, struct transfer *transfer) {
    READ(transfer_node, node, (const void *)args_named(call->hook->function, call->args, "nodeParams"));
    if (node->type == NODE_MEMSET) return transfer_of_node(&node->set, false, transfer);
    return node->type == NODE_COPY && transfer_of_node(&node->copy.params, true, transfer);
}

static bool read_word(const struct call *call, size_t index, struct transfer *transfer) {
    READ(memory_operation, operation, (const struct memory_operation *)call_pointer(call, 2) + index);
    *transfer = (struct transfer){.dst = {.kind = SIDE_ANY, .pointer = operation->address}, .height = 1, .depth = 1};
    int type = operation->type;
    if (type == MEMORY_OPERATION_WAIT_32 || type == MEMORY_OPERATION_WRITE_32) transfer->width = sizeof(uint32_t);
    if (type == MEMORY_OPERATION_WAIT_64 || type == MEMORY_OPERATION_WRITE_64) transfer->width = sizeof(uint64_t);
    return true;
}

bool transfer_of_call(const struct call *call, enum transfer_form form, size_t index, struct transfer *transfer) {
    const struct api_function *function = call->hook->function;
    if (form == TRANSFER_OTHER) {
        struct failed_call read = {.call = call, .name = call_name(call)};
        read.arg_count = args_decode(function, call->args, read.args);
        return transfer_read(&read, index, transfer);
    }
    if (form == TRANSFER_WORDS) return index < (unsigned)call_word(call, 1) && read_word(call, index, transfer);
    if (index > 0 || function->since < FIRST_WITH_64_BITS) return false;
    if (form == TRANSFER_NODE) return read_node(call, transfer);
    *transfer = (struct transfer){.dst = {.kind = SIDE_ANY, .pointer = call_word(call, 0)}, .height = 1, .depth = 1};
    if (form == TRANSFER_COPY) transfer->src = (struct side){.kind = SIDE_ANY, .pointer = call_word(call, 1)};
    if (form >= TRANSFER_WORD_32) {
        transfer->dst.pointer = call_word(call, 1);
        transfer->width = form == TRANSFER_WORD_32 ? sizeof(uint32_t) : sizeof(uint64_t);
    } else {
        transfer->width = times(call_word(call, 2), form == TRANSFER_MEMSET_32   ? 4
                                                    : form == TRANSFER_MEMSET_16 ? 2
                                                                                 : 1);
    }
    return true;
}

/* An array is on the device, and an address that the driver does not know is in pageable memory. */
enum copy_end side_end(const struct side *side, struct allocation *allocation) {
    if (!side_has_address(side)) return END_DEVICE;
    struct pointer pointer = pointer_look_up(side_start(side));
    *allocation = pointer.allocation;
    if (pointer.state != POINTER_LIVE) return END_PAGEABLE;
    if (allocation->kind == ALLOCATION_PINNED || allocation->kind == ALLOCATION_REGISTERED) return END_PINNED;
    return allocation->on_host ? END_OTHER : END_DEVICE;
}

bool transfer_to_host(const struct transfer *transfer, struct allocation *from, bool *is_pinned) {
    if (!transfer_is_copy(transfer) || side_end(&transfer->src, from) != END_DEVICE) return false;
    enum copy_end dst = side_end(&transfer->dst, &(struct allocation){0});
    if (is_pinned) *is_pinned = dst == END_PINNED;
    return dst == END_PINNED || dst == END_PAGEABLE;
}
