#include "checks/memory/memory_calls.h"

#include "checks/leaks/leaks.h"
#include "checks/memory/freeing.h"
#include "checks/memory/guards.h"
#include "checks/memory/overruns.h"
#include "checks/memory/pools.h"
#include "checks/memory/redzones.h"
#include "checks/memory/uninit.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "stack/libraries.h"
#include "state/allocation_calls.h"
#include "state/poll.h"

/* Launches stay in their history until they are checked, so this must be well below HISTORY_MAX. */
enum { LAUNCHES_PER_CHECK = 1024 };

static const double PRESSURE_WAIT_SECONDS = 1;

/* Loading our kernels waits for all work in the context, and now there is none. */
int memory_calls_on_context(struct call *call) {
    int code = call_tracked(call);
    if (code == CODE_SUCCESS) zone_table_get(contexts_owner(contexts_find(contexts_created_by(call))));
    return code;
}

/* Returns whether any memory went back. */
static bool empty_quarantine(const struct call *call, struct context *context) {
    if (!context || !context->table || !context->table->quarantine.oldest) return false;
    struct inspection inspection = {.depth = INSPECT_LAUNCHED, .may_wait_for = context, .empties = true};
    return overruns_inspect(call, inspection).gave_back;
}

int memory_calls_on_demand(struct call *call) {
    int code = call_tracked(call);
    return code == CODE_OUT_OF_MEMORY && empty_quarantine(call, contexts_allocating()) ? call_tracked(call) : code;
}

/* These calls wait for nothing, so the quarantine stays while work is running. */
int memory_calls_on_accounting(struct call *call) {
    struct context *context = contexts_allocating();
    bool is_idle = poll_other_streams(NULL) == CODE_SUCCESS;
    FOR_EACH_STREAM(stream) is_idle &= contexts_owner(stream->context) != context || history_is_idle(&stream->history);
    if (is_idle) empty_quarantine(call, context);
    return call_tracked(call);
}

static struct zone_table *zone_table_for(enum allocation_kind kind, void *handle) {
    if (kind == ALLOCATION_PINNED || !settings_check(CHECKS_ON_GPU)) return NULL;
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

int memory_calls_on_allocate(struct call *call) {
    struct allocation allocation = {.kind = call->hook->variant, .allocated = site_of(call, NULL)};
    void *stream = allocation.kind == ALLOCATION_STREAM_ORDERED ? streams_argument(call) : NULL;
    unsigned libraries = libraries_of(allocation.allocated.native);
    bool is_pool = libraries & LIBRARY_POOL && pools_note_allocation(&allocation);
    bool wants_guard = settings_check(CHECK_GUARDS) && !is_pool && !(libraries & LIBRARY_VENDOR);
    struct zone_table *table = zone_table_for(allocation.kind, stream);
    leaks_arm();

    bool wants_zones = table && settings_check(CHECKS_WITH_ZONES);
    int code = wants_zones ? allocate_with_zones(call, table, stream, wants_guard, &allocation) : CODE_SUCCESS;
    if (allocation.start) allocations_add(&allocation);
    if (allocation.start || (code != CODE_SUCCESS && code != CODE_OUT_OF_MEMORY)) return code;

    bool lacked_room = code == CODE_OUT_OF_MEMORY;
    code = memory_calls_on_demand(call);
    if (code != CODE_SUCCESS || !table) return code;
    if (lacked_room) coverage_add_gap("there was no memory for their red zones", SOME_ALLOCATIONS);
    bool is_filled = settings_check(CHECK_UNINIT) &&
                     allocations_find(*(uintptr_t *)call_pointer(call, 0), &allocation) &&
                     allocation.gpu == table->scanner.context->gpu->index;
    if (is_filled) redzones_fill_unwritten(call, table, &allocation, stream);
    return code;
}

int memory_calls_on_free(struct call *call) {
    struct padded_view view = {0};
    bool is_padded = padded_find(call_word(call, 0), &view);
    int code = allocation_calls_free_by(call, freeing_free);
    if (code != CODE_SUCCESS || !is_padded) return code;
    bool is_queued = call->hook->stream_index >= 0;
    enum inspection_depth depth = is_queued ? INSPECT_FINISHED : view.is_exported ? INSPECT_ALL : INSPECT_LAUNCHED;
    overruns_inspect(call,
                     (struct inspection){.depth = depth, .may_wait_for = is_queued ? NULL : view.allocation.owner});
    return code;
}

int memory_calls_on_free_host(struct call *call) {
    struct allocation allocation;
    uninit_check_finished(call);
    if (allocations_find(call_word(call, 0), &allocation)) uninit_forget(allocation.start, allocation_end(&allocation));
    return call_tracked(call);
}

int memory_calls_on_launch(struct call *call) {
    static atomic_uint launches;
    int code = call_tracked(call);
    if (code == CODE_SUCCESS && ++launches % LAUNCHES_PER_CHECK == 0) overruns_check(call, INSPECT_FINISHED);
    return code;
}

int memory_calls_on_sync(struct call *call) {
    int code = call_tracked(call);
    if (code != CODE_SUCCESS) return code;
    overruns_check(call, call->hook->check_variant);
    uninit_check_finished(call);
    return code;
}

int memory_calls_on_peer_change(struct call *call) {
    int code = call_tracked(call);
    if (code == CODE_SUCCESS) guards_follow_peers();
    return code;
}
