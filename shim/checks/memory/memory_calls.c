#include "checks/memory/memory_calls.h"

#include "checks/memory/overruns.h"
#include "checks/memory/redzones.h"
#include "checks/memory/unseen_pools.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "stack/libraries.h"
#include "state/allocation_calls.h"
#include "state/captures.h"
#include "state/driver_log.h"
#include "state/poll.h"

static const double PRESSURE_WAIT_SECONDS = 1;

/* Loading our kernels waits for all work in the context, and now there is none. */
int memory_calls_on_context(struct op *op) {
    int code = op_next(op);
    if (code == CODE_SUCCESS) zone_table_get(contexts_owner(contexts_find(op->context.handle)));
    return code;
}

void memory_calls_on_context_ended(const struct notice *notice) { inspection_end_with(notice->context); }

/* Returns whether any memory went back. */
static bool empty_quarantine(const struct call *call, struct context *context) {
    if (!context || !zone_table_of(context) || !zone_table_of(context)->quarantine.oldest) return false;
    struct inspection inspection = {.depth = INSPECT_LAUNCHED, .may_wait_for = context, .empties = true};
    return overruns_inspect(call, inspection).gave_back;
}

int memory_calls_on_demand(struct op *op) {
    int code = op_next(op);
    return code == CODE_OUT_OF_MEMORY && empty_quarantine(op->call, contexts_allocating()) ? op_next(op) : code;
}

/* These calls wait for nothing, so the quarantine stays while work is running. */
int memory_calls_on_accounting(struct op *op) {
    struct context *context = contexts_allocating();
    bool is_idle = poll_other_streams(NULL) == CODE_SUCCESS;
    FOR_EACH_STREAM(stream) is_idle &= contexts_owner(stream->context) != context || history_is_idle(&stream->history);
    if (is_idle) empty_quarantine(op->call, context);
    return op_next(op);
}

static struct zone_table *zone_table_for(enum allocation_kind kind, void *handle) {
    if (kind == ALLOCATION_PINNED) return NULL;
    const char *unwatched = kind == ALLOCATION_MANAGED           ? "managed memory"
                            : kind == ALLOCATION_VIRTUAL         ? "memory that the program maps itself"
                            : handle && captures_include(handle) ? "memory that graphs allocate"
                                                                 : NULL;
    struct stream *stream = handle && !unwatched ? streams_get(handle) : NULL;
    struct context *context = stream ? contexts_owner(stream->context) : handle ? NULL : contexts_allocating();
    if (unwatched) coverage_add_gap("redzones, guards and uninit do not cover this kind", "%s", unwatched);
    if (stream && poll_would_be_barrier(stream)) {
        coverage_add_gap("filling their zones on the legacy stream would have held up other streams", SOME_ALLOCATIONS);
        return NULL;
    }
    return unwatched ? NULL : zone_table_get(context);
}

/* Our allocations in quarantine may be all that stands in the way, or else the zones of this one. */
static int allocate_with_zones(struct call *call, struct zone_table *table, void *handle, bool wants_guard,
                               struct allocation *allocation) {
    int code = redzones_allocate(call, table, handle, wants_guard, allocation);
    if (code != CODE_OUT_OF_MEMORY) return code;
    struct stream *stream = handle && table->quarantine.oldest ? streams_find(handle) : NULL;
    if (stream) poll_until_idle(stream, PRESSURE_WAIT_SECONDS);
    return empty_quarantine(call, table->scanner.context)
               ? redzones_allocate(call, table, handle, wants_guard, allocation)
               : code;
}

int memory_calls_on_allocate(struct op *op) {
    struct allocation *allocation = &op->allocation;
    if (allocation->kind == ALLOCATION_REGISTERED || allocation->kind == ALLOCATION_IPC) return op_next(op);
    void *stream = op->is_async ? op->stream : NULL;
    unsigned libraries = libraries_of(allocation->allocated.native);
    allocation->pooled = allocation_calls_pooling(allocation->allocated);
    bool is_pool = allocation->pooled || (libraries & LIBRARY_POOL && unseen_pools_note(allocation));
    bool wants_guard = settings_check(CHECK_GUARDS) && !is_pool && !(libraries & LIBRARY_VENDOR);
    if (allocation->pooled && allocation->kind == ALLOCATION_VIRTUAL) return op_next(op);
    struct zone_table *table = zone_table_for(allocation->kind, stream);

    bool wants_zones = table && settings_check(CHECK_REDZONES | CHECK_GUARDS);
    size_t log_length = driver_log_length();
    int code = wants_zones ? allocate_with_zones(op->call, table, stream, wants_guard, allocation) : CODE_SUCCESS;
    if (allocation->start) allocations_add(allocation);
    if (allocation->start || (code != CODE_SUCCESS && code != CODE_OUT_OF_MEMORY)) return code;

    bool lacked_room = code == CODE_OUT_OF_MEMORY;
    driver_log_rewind(log_length); /* that was about a larger request than the program's */
    code = memory_calls_on_demand(op);
    if (code != CODE_SUCCESS || !table) return code;
    if (lacked_room) coverage_add_gap("there was no memory for their red zones", SOME_ALLOCATIONS);
    bool is_there = allocation->start && allocation->size && allocation->gpu == table->scanner.context->gpu->index;
    if (is_there && settings_fill_unwritten()) redzones_fill_unwritten(op->call, table, allocation, stream);
    return code;
}
