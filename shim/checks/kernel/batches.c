#include "checks/kernel/batches.h"

#include <stdlib.h>

#include "checks/kernel/block_room.h"
#include "checks/kernel/object_table.h"
#include "checks/kernel/objects.h"
#include "checks/kernel/quiet.h"
#include "checks/kernel/sampling.h"
#include "process/lock.h"
#include "process/settings.h"
#include "util/map.h"

/* A node's number changes in the bits above these when its claims are to be made anew, or when its graph is launched
 * from another place. */
enum { NODE_BITS = 24, NODE_MASK = (1 << NODE_BITS) - 1, GENERATIONS = 1 << (31 - NODE_BITS) };

enum { RETIRED_KEPT = 64 };

struct executable {
    struct executable *next, **link;
    void *handle;
    struct batch *batches;
    struct map by_outermost; /* the first of the nodes that each holds, which lie in a row */
};

STATIC_MUTEX(mutex, RANK_CHECK_CALL);
static struct executable *executables;
static struct map by_handle;
static struct batch *retired[RETIRED_KEPT]; /* their last launches can still report */
static size_t retired_count;
static uint32_t next_number;

void batches_free(struct batch *batch) {
    if (!batch) return;
    device_give_back(batch->device, batch->memory);
    for (size_t i = 0; i < batch->count; i++) {
        free(batch->nodes[i].values);
        free(batch->nodes[i].reached.writes);
        free(batch->nodes[i].reached.copy);
    }
    free(batch->nodes);
    free(batch->blocks);
    free(batch->launches);
    free(batch);
}

static void retire(struct batch *batch) {
    struct batch **place = &retired[retired_count++ % RETIRED_KEPT];
    batches_free(*place);
    *place = batch;
    device_give_back(batch->device, batch->memory);
    batch->memory = NULL;
}

static void unlist(struct batch *batch) {
    *batch->link = batch->next;
    if (batch->next) batch->next->link = batch->link;
    retire(batch);
}

static void replace_all(struct executable *executable) {
    map_clear(&executable->by_outermost);
    while (executable->batches) unlist(executable->batches);
}

static void replace_nodes(struct executable *executable, void *outermost) {
    struct graph_node_check *node = map_take(&executable->by_outermost, (uintptr_t)outermost);
    if (!node) return;
    struct batch *batch = node->batch;
    for (; node < batch->nodes + batch->count && node->outermost == outermost; node++) {
        node->is_replaced = true;
        batch->replaced++;
    }
    if (batch->replaced == batch->count) unlist(batch);
}

static void list(struct executable *executable, struct batch *batch) {
    batch->next = executable->batches;
    batch->link = &executable->batches;
    if (batch->next) batch->next->link = &batch->next;
    executable->batches = batch;
    for (size_t i = batch->count; i-- > 0;) {
        batch->nodes[i].batch = batch;
        map_put(&executable->by_outermost, (uintptr_t)batch->nodes[i].outermost, &batch->nodes[i]);
    }
}

static struct executable *add(void *handle) {
    struct executable *executable = malloc(sizeof *executable);
    if (!executable || !map_put(&by_handle, (uintptr_t)handle, executable)) {
        free(executable);
        return NULL;
    }
    *executable = (struct executable){executables, &executables, handle, .batches = NULL};
    if (executables) executables->link = &executable->next;
    return executables = executable;
}

static void discard(struct executable *executable) {
    replace_all(executable);
    map_take(&by_handle, (uintptr_t)executable->handle);
    *executable->link = executable->next;
    if (executable->next) executable->next->link = executable->link;
    free(executable);
}

void batches_install(void *handle, struct batch *batch, void *outermost) {
    mutex_lock(&mutex);
    struct executable *executable = map_get(&by_handle, (uintptr_t)handle);
    if (executable && outermost) replace_nodes(executable, outermost);
    if (executable && !outermost) replace_all(executable);
    if (batch && (executable || (executable = add(handle)))) {
        batch->first_number = next_number;
        batch->is_stale = true;
        next_number += (uint32_t)batch->count;
        list(executable, batch);
    }
    if (executable && !executable->batches) discard(executable);
    mutex_unlock(&mutex);
}

/* Returns whether any block has changed. */
static bool fill_blocks(struct batch *batch) {
    static struct bounds bounds[ROOTS_MAX];
    bool has_changed = false;
    for (struct graph_node_check *node = batch->nodes; node < batch->nodes + batch->count; node++) {
        if (!node_has_twin(node)) continue;
        struct launch_block *block = (struct launch_block *)(batch->blocks + node->offset);
        node->launch.guesses = checked_launch_bounds(node->values, node->root_count, batch->device->context->gpu,
                                                     &node->launch.captured, bounds);
        has_changed |= memcmp(block->bounds, bounds, node->root_count * sizeof *bounds) != 0;
        memcpy(block->bounds, bounds, node->root_count * sizeof *bounds);
    }
    return has_changed;
}

static bool is_same_place(const struct graph_launch *a, const struct graph_launch *b) {
    return a->stream == b->stream && site_equal(a->site, b->site);
}

/* Where two launches that have not ended share a generation, the place of neither is known. */
static bool start_generation(struct batch *batch) {
    if (batch->generation < GENERATIONS) {
        struct graph_launch *launches = realloc(batch->launches, (batch->generation + 1) * sizeof *launches);
        if (!launches) return false;
        batch->launches = launches;
        launches[batch->generation] = (struct graph_launch){0};
    }
    struct graph_launch *own = &batch->launches[batch->generation++ % GENERATIONS];
    *own =
        point_has_finished(own->end) || is_same_place(own, &batch->latest) ? batch->latest : (struct graph_launch){0};
    return true;
}

static struct graph_launch *current_launch(const struct batch *batch) {
    return batch->generation ? &batch->launches[(batch->generation - 1) % GENERATIONS] : NULL;
}

/* The launches of a graph run one after the other, whatever their streams, but our copy would not wait its turn. */
static void write_blocks(struct batch *batch, void *stream) {
    uint32_t generation = start_generation(batch) ? (batch->generation - 1) % GENERATIONS : GENERATIONS - 1;
    for (size_t i = 0; i < batch->count; i++) {
        if (!node_has_twin(&batch->nodes[i])) continue;
        struct launch_block *block = (struct launch_block *)(batch->blocks + batch->nodes[i].offset);
        block->launch = NUMBER_OF_NODE | generation << NODE_BITS | ((batch->first_number + (uint32_t)i) & NODE_MASK);
        block->table = batch->table;
    }
    device_await_use(batch->memory, stream);
    batch->is_stale = !device_write(stream, batch->memory->address, batch->blocks, batch->size);
}

/* A node whose twin is gone must not write to the table of an earlier launch. */
static void add_footprint(struct batch *batch, struct graph_node_check *node, const struct twin *twin,
                          struct launch *launch, struct stream *stream) {
    struct launch_block *block = (struct launch_block *)(batch->blocks + node->offset);
    uint64_t cells = block->sampling.cells;
    block->sampling = (struct sampling){0};
    struct footprint *footprint = twin ? sampling_prepare(twin, &node->launch, stream, node->values, block) : NULL;
    batch->is_stale |= cells || block->sampling.cells;
    if (!footprint) return;
    footprint->node = node->node;
    footprint->next = launch->footprints;
    launch->footprints = footprint;
}

static void add_shadows(struct batch *batch, struct graph_node_check *node, const struct twin *twin,
                        struct shadow_queue queue) {
    struct launch_block *block = (struct launch_block *)(batch->blocks + node->offset);
    struct block_room room = node->room;
    block_room_find_slots(twin, batch->device, &node->launch.shape, &room);
    batch->is_stale |= memcmp(&room, &block->room, sizeof room) != 0;
    block->room = room;
    if (twin->rewritten.checks & REWRITE_UNWRITTEN)
        batch->is_stale |= shadow_launches_prepare(&twin->rewritten, node->values, queue, block);
}

/* `stream` is null if it is of another context. */
static void renew_nodes(struct batch *batch, struct launch *launch, struct stream *stream) {
    for (struct graph_node_check *node = batch->nodes; node < batch->nodes + batch->count; node++) {
        if (!node_has_twin(node) || node->is_replaced) continue;
        lock_acquire();
        const struct twin *twin = twin_numbered(node->launch.twin);
        lock_release();
        if (settings_check(CHECK_STREAMCHECK)) add_footprint(batch, node, twin, launch, stream);
        if (twin) add_shadows(batch, node, twin, (struct shadow_queue){stream, launch->stream_handle});
    }
}

static void prepare(struct batch *batch, struct launch *launch) {
    bool uses_table = false;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->nodes[i].unchecked) object_table_distrust_heap();
        uses_table |= batch->nodes[i].uses_table;
    }
    if (!batch->memory) return;
    bool is_own = launch->stream && contexts_owner(launch->stream->context) == batch->device->context;
    if (uses_table && !is_own) object_table_distrust_heap();
    uint64_t table = uses_table && is_own ? object_table_for(batch->device, launch->stream, launch->stream_handle)
                                          : batch->device->empty_table;
    uint64_t version = objects_version();
    struct graph_launch latest = {launch->work.site, launch->stream, .clock = history_tick()};
    batch->is_stale |= !is_same_place(&latest, &batch->latest);
    batch->is_stale |= (batch->version != version && fill_blocks(batch)) || batch->table != table;
    batch->version = version;
    batch->table = table;
    batch->latest = latest;
    if (settings_check(CHECK_STREAMCHECK | CHECK_INITCHECK | CHECK_RACECHECK | CHECK_SYNCCHECK))
        renew_nodes(batch, launch, is_own ? launch->stream : NULL);
    if (batch->is_stale) write_blocks(batch, launch->stream_handle);
    if (current_launch(batch)) current_launch(batch)->clock = latest.clock;
}

static void count(const struct batch *batch, const struct launch *launch) {
    uint64_t checked = 0;
    for (const struct graph_node_check *node = batch->nodes; node < batch->nodes + batch->count; node++) {
        if (node->unchecked && !node->is_replaced) node->unchecked->launches++;
        checked += node_has_twin(node) && !node->is_replaced;
    }
    kernel_coverage_add_checked(checked);
    if (!batch->memory || !launch->stream) return;
    batch->memory->last_use = history_point(&launch->stream->history);
    if (current_launch(batch)) current_launch(batch)->end = batch->memory->last_use;
    if (launch->stream->context == batch->device->context) device_mark_use(batch->memory, launch->stream_handle);
}

/* Such a copy finds its source as it was at the start of the launch. */
static bool copies_what_no_node_writes(const struct executable *executable, const struct reached *reached,
                                       const struct stream *stream) {
    struct written_span source;
    if (!shadow_launches_find_source(reached, stream, &source)) return false;
    for (const struct batch *batch = executable->batches; batch; batch = batch->next) {
        for (const struct graph_node_check *node = batch->nodes; node < batch->nodes + batch->count; node++) {
            if (!node->is_replaced && shadow_launches_may_write(&node->reached, source)) return false;
        }
    }
    return true;
}

/* The writes that leave no marks count from the start of the launch. */
static void note_writes(const struct executable *executable, const struct launch *launch) {
    struct shadow_queue queue = {launch->stream, launch->stream_handle};
    if (!executable) shadow_launches_apply(&(struct reached){.is_everything = true}, queue);
    for (const struct batch *batch = executable ? executable->batches : NULL; batch; batch = batch->next) {
        for (const struct graph_node_check *node = batch->nodes; node < batch->nodes + batch->count; node++) {
            if (node->is_replaced) continue;
            (copies_what_no_node_writes(executable, &node->reached, launch->stream)
                 ? shadow_launches_carry
                 : shadow_launches_apply)(&node->reached, queue);
        }
    }
}

static void each_batch(struct launch *launch, bool has_run) {
    mutex_lock(&mutex);
    const struct executable *executable = map_get(&by_handle, (uintptr_t)launch->handle);
    if (!has_run && settings_check(CHECK_INITCHECK)) note_writes(executable, launch);
    for (struct batch *batch = executable ? executable->batches : NULL; batch; batch = batch->next) {
        if (has_run) {
            count(batch, launch);
        } else {
            prepare(batch, launch);
        }
    }
    mutex_unlock(&mutex);
}

int batches_on_launch(struct op *op) {
    struct launch *launch = op->launches.items;
    if (launch->is_captured) return op_next(op);
    device_begin_work();
    each_batch(launch, false);
    quiet_begin_launch();
    int code = op_next(op);
    quiet_end_launch();
    device_end_work();
    if (code == CODE_SUCCESS || api_code_is_sticky(code)) each_batch(launch, true);
    return code;
}

static bool find_in(struct batch *batch, uint32_t number, struct checked_launch *found) {
    uint32_t index = batch ? (number - batch->first_number) & NODE_MASK : 0;
    if (!batch || index >= batch->count) return false;
    *found = batch->nodes[index].launch;
    found->number = number;
    uint32_t generation = (number >> NODE_BITS) % GENERATIONS;
    if (generation >= batch->generation) return false;
    found->graph_site = batch->launches[generation].site;
    found->stream = batch->launches[generation].stream;
    found->clock = batch->launches[generation].clock;
    return batch->is_stale = true;
}

/* The caller can hold a later lock. */
bool batches_find(uint32_t number, struct checked_launch *found) {
    if (!mutex_lock_within(&mutex, 1)) return false;
    bool is_found = false;
    for (const struct executable *executable = executables; executable && !is_found; executable = executable->next) {
        for (struct batch *batch = executable->batches; batch && !is_found; batch = batch->next)
            is_found = find_in(batch, number, found);
    }
    for (size_t i = 0; i < RETIRED_KEPT && !is_found; i++) is_found = find_in(retired[i], number, found);
    mutex_unlock(&mutex);
    return is_found;
}

void batches_end_with(const struct context *context) {
    mutex_lock(&mutex);
    for (struct executable *executable = executables, *next; executable; executable = next) {
        next = executable->next;
        if (executable->batches->device == device_of(context)) discard(executable);
    }
    mutex_unlock(&mutex);
}

static void forget(void) {
    executables = NULL;
    by_handle = (struct map){0};
    memset((void *)retired, 0, sizeof retired);
}

IN_FORKED_CHILD(forget)
