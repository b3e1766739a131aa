#include "checks/kernel/shadow_transfers.h"

#include "process/peek.h"

enum { LAYERS_MAX = 256, PAGE = 4096, SMALL_BYTES_MAX = 1 << 16, SEARCHED_BYTES_MAX = 1 << 20 };

/* A call that counts an array's elements has only the least width, and none has more than 16 bytes. */
struct shadow_write shadow_transfers_destination(const struct transfer *transfer) {
    const struct side *to = &transfer->dst;
    if (!side_has_address(to) || transfer_span(transfer, to) == UINT64_MAX) return (struct shadow_write){0};
    uint64_t width = transfer->src.kind == SIDE_ARRAY ? max_u64(transfer->width, to->pitch) : transfer->width;
    struct shadow_write write = {side_start(to), width, transfer->height, to->pitch, transfer->depth, to->slice};
    if (!write.height || !write.depth) write.width = 0;
    if (write.height > 1 && write.pitch <= write.width)
        write.width += write.pitch * (write.height - 1), write.height = 1;
    if (write.depth > LAYERS_MAX || (write.depth > 1 && write.height == 1 && write.slice <= write.width))
        write = (struct shadow_write){write.start, transfer_span(transfer, to), 1, .depth = 1};
    return write;
}

static void write_rows(uintptr_t start, const struct shadow_write *write, struct shadow_queue queue) {
    uintptr_t end = start + write->pitch * (write->height - 1) + write->width;
    struct shadowed *object = shadowed_find(start, end);
    if (!object) return;
    if (start < object->start || end > object->end ||
        (write->height == 1 && end - start == object->end - object->start))
        return shadowed_drop_range(start, end);
    if ((write->height == 1 && shadowed_add_span(object, start, end)) || !shadowed_use(object, queue)) return;
    if (!shadow_kernels_mark(queue, (struct shadow_rows){shadowed_shadow(object), start, write->pitch},
                             (struct shadow_rows){0}, write->width, write->height))
        shadowed_drop(object);
}

void shadow_transfers_write(const struct shadow_write *write, struct shadow_queue queue) {
    for (uint64_t layer = 0; write->width && layer < write->depth; layer++)
        write_rows(write->start + layer * write->slice, write, queue);
}

static bool may_be_unwritten(const struct shadowed *object, uintptr_t start, uintptr_t end) {
    for (size_t i = 0; !object->memory && i < object->span_count; i++) {
        if (object->spans[i].start <= start && object->spans[i].end >= end) return false;
    }
    return start >= object->start && end <= object->end;
}

/* Pointers to one that has counted as written can be anywhere. */
static struct shadowed *take_up_again(const struct allocation *target, const struct context *context) {
    struct shadowed *object = shadowed_add(target->start, allocation_end(target), context);
    if (!object) return NULL;
    object->spans[object->span_count++] = (struct written_span){object->start, object->end};
    shadowed_note_escape(object);
    return object;
}

static void copy_state(const struct transfer *transfer, const struct allocation *target, struct shadow_queue queue) {
    struct shadow_rows to = {.start = side_start(&transfer->dst), transfer->dst.pitch};
    struct shadow_rows from = {.start = side_start(&transfer->src), transfer->src.pitch};
    uintptr_t from_end = from.start + transfer_span(transfer, &transfer->src);
    struct shadowed *source = shadowed_find(from.start, from_end);
    if (!source || !may_be_unwritten(source, from.start, from_end) || !(from.shadow = shadowed_use(source, queue)))
        return;
    struct shadowed *object = shadowed_find(to.start, to.start + 1);
    if (!object) object = take_up_again(target, source->context);
    if (!object || !(to.shadow = shadowed_use(object, queue))) return;
    shadow_kernels_mark(queue, to, from, transfer->width, transfer->height);
    shadowed_unsettle(object, queue);
    object->clock = history_tick();
}

void shadow_transfers_apply(const struct transfer *transfer, const struct allocation *target,
                            struct shadow_queue queue) {
    struct shadow_write write = shadow_transfers_destination(transfer);
    shadow_transfers_write(&write, queue);
    if (target && write.width && transfer->depth == 1 &&
        transfer_span(transfer, &transfer->dst) <= allocation_end(target) - write.start)
        copy_state(transfer, target, queue);
}

/* Returns whether it can hold any pointer to the GPU's memory. Reading it directly could trip a watchpoint. */
static bool search_page(uintptr_t start, uintptr_t end, uintptr_t lowest, uintptr_t highest, bool *is_unreadable) {
    static uintptr_t words[PAGE / sizeof(uintptr_t)];
    size_t size = min_u64(end - start, PAGE);
    bool has_pointers = false;
    *is_unreadable |= !peek(words, start, size);
    for (size_t i = 0; i < size / sizeof *words; i++) {
        if (words[i] < lowest || words[i] > highest) continue;
        has_pointers = true;
        for (uintptr_t at = words[i] - 1; at <= words[i]; at++) {
            struct shadowed *object = shadowed_find(at, at + 1);
            if (object) shadowed_note_escape(object);
        }
    }
    return has_pointers;
}

/* Large data that has no pointer in its first or last page is taken to have none. */
void shadow_transfers_find_escapes(uintptr_t source, uint64_t size, uintptr_t lowest, uintptr_t highest) {
    uintptr_t end = source + size;
    uintptr_t last = source + ((size - min_u64(size, PAGE)) & -sizeof source);
    bool is_unknown = false;
    bool has_pointers = search_page(source, end, lowest, highest, &is_unknown);
    has_pointers |= last > source && search_page(last, end, lowest, highest, &is_unknown);
    is_unknown |= has_pointers && size > SEARCHED_BYTES_MAX;
    for (uintptr_t at = source + PAGE; (has_pointers || size <= SMALL_BYTES_MAX) && !is_unknown && at < end; at += PAGE)
        search_page(at, end, lowest, highest, &is_unknown);
    if (!is_unknown) return;
    FOR_EACH_SHADOWED(each) shadowed_note_escape(each);
}
