#include "checks/memory_calls.h"

#include "checks/leaks.h"
#include "checks/libraries.h"
#include "checks/overruns.h"
#include "checks/pools.h"
#include "checks/uninit.h"
#include "core/coverage.h"
#include "core/settings.h"
#include "memory/freeing.h"
#include "memory/guards.h"
#include "memory/zoning.h"
#include "track/allocations.h"
#include "track/looks.h"

/* Launches stay in their history until they are checked, so this must be well below HISTORY_MOST. */
enum { LAUNCHES_PER_CHECK = 1024 };

static const double PRESSURE_WAIT_SECONDS = 1;

/* Loading our kernels waits for all work in the context, and now there is none. */
int memory_calls_on_context(struct call *call) {
    int code = call_tracked(call);
    if (code == CODE_SUCCESS) watch_get(contexts_owner(contexts_find(contexts_created_by(call))));
    return code;
}

/* Returns whether any memory went back. */
static bool empty_quarantine(const struct call *call, struct context *context) {
    if (!context || !context->watch || !context->watch->quarantine.oldest) return false;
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
    bool is_idle = looks_at_others(NULL) == CODE_SUCCESS;
    FOR_EACH_STREAM(stream) is_idle &= contexts_owner(stream->context) != context || history_is_idle(&stream->history);
    if (is_idle) empty_quarantine(call, context);
    return call_tracked(call);
}

static struct watch *watch_for(enum block_kind kind, void *handle) {
    if (kind == BLOCK_PINNED || !settings_check(CHECKS_ON_GPU)) return NULL;
    const char *unwatched = kind == BLOCK_MANAGED                ? "managed memory"
                            : kind == BLOCK_VIRTUAL              ? "memory that the program maps itself"
                            : handle && captures_include(handle) ? "blocks that graphs allocate"
                                                                 : NULL;
    struct stream *stream = handle && !unwatched ? streams_get(handle) : NULL;
    struct context *context = stream ? contexts_owner(stream->context) : handle ? NULL : contexts_allocating();
    if (unwatched) coverage_add_gap("redzones, guards and uninit do not cover this kind", "%s", unwatched);
    if (stream && looks_like_barrier(stream)) {
        coverage_add_gap("filling their zones on the legacy stream would have held up other streams", SOME_BLOCKS);
        return NULL;
    }
    return unwatched ? NULL : watch_get(context);
}

/* Our blocks in quarantine may be all that stands in the way, or else the zones of this one. */
static int allocate_with_zones(struct call *call, struct watch *watch, void *handle, bool wants_guard,
                               struct block *block) {
    int code = zoning_allocate(call, watch, handle, wants_guard, block);
    if (code != CODE_OUT_OF_MEMORY) return code;
    struct stream *stream = handle && watch->quarantine.oldest ? streams_find(handle) : NULL;
    if (stream) looks_until_idle(stream, PRESSURE_WAIT_SECONDS);
    return empty_quarantine(call, watch->scanner.context) ? zoning_allocate(call, watch, handle, wants_guard, block)
                                                          : code;
}

int memory_calls_on_allocate(struct call *call) {
    struct block block = {.kind = call->hook->variant, .allocated = site_of(call, NULL)};
    void *stream = block.kind == BLOCK_STREAM_ORDERED ? streams_argument(call) : NULL;
    unsigned libraries = libraries_of(block.allocated.native);
    bool is_pool = libraries & LIBRARY_POOL && pools_note_allocation(&block);
    bool wants_guard = settings_check(CHECK_GUARDS) && !is_pool && !(libraries & LIBRARY_VENDOR);
    struct watch *watch = watch_for(block.kind, stream);
    leaks_arm();

    bool wants_zones = watch && settings_check(CHECKS_WITH_ZONES);
    int code = wants_zones ? allocate_with_zones(call, watch, stream, wants_guard, &block) : CODE_SUCCESS;
    if (block.start) blocks_add(&block);
    if (block.start || (code != CODE_SUCCESS && code != CODE_OUT_OF_MEMORY)) return code;

    bool lacked_room = code == CODE_OUT_OF_MEMORY;
    code = memory_calls_on_demand(call);
    if (code != CODE_SUCCESS || !watch) return code;
    if (lacked_room) coverage_add_gap("there was no memory for their red zones", SOME_BLOCKS);
    bool is_filled = settings_check(CHECK_UNINIT) && blocks_find(*(uintptr_t *)call_pointer(call, 0), &block) &&
                     block.gpu == watch->scanner.context->gpu->index;
    if (is_filled) zoning_fill_unwritten(call, watch, &block, stream);
    return code;
}

int memory_calls_on_free(struct call *call) {
    struct padded_view view = {0};
    bool is_padded = padded_find(call_word(call, 0), &view);
    int code = allocations_free_by(call, freeing_free);
    if (code != CODE_SUCCESS || !is_padded) return code;
    bool is_queued = call->hook->stream_index >= 0;
    enum inspection_depth depth = is_queued ? INSPECT_FINISHED : view.is_exported ? INSPECT_ALL : INSPECT_LAUNCHED;
    overruns_inspect(call, (struct inspection){.depth = depth, .may_wait_for = is_queued ? NULL : view.block.owner});
    return code;
}

int memory_calls_on_free_host(struct call *call) {
    struct block block;
    uninit_check_finished(call);
    if (blocks_find(call_word(call, 0), &block)) uninit_forget(block.start, block_end(&block));
    return call_tracked(call);
}

int memory_calls_on_launch(struct call *call) {
    static atomic_uint launches;
    int code = call_tracked(call);
    if (code == CODE_SUCCESS && ++launches % LAUNCHES_PER_CHECK == 0) overruns_check(call, INSPECT_FINISHED);
    return code;
}

int memory_calls_on_wait(struct call *call) {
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
