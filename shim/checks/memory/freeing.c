#include "checks/memory/freeing.h"

#include <stdlib.h>

#include "checks/memory/fills.h"
#include "checks/memory/guards.h"
#include "checks/memory/inspection.h"
#include "checks/memory/quarantine.h"
#include "process/driver.h"
#include "state/allocation_calls.h"
#include "state/own_calls.h"
#include "state/poll.h"

/* cuMemFree waits for the allocation's context, and treats captures in a way that no other call does. So the driver
 * gets a stand-in to free. */
static int wait_as_a_free_does(struct call *call, const struct context *context) {
    uintptr_t stand_in = 0;
    struct own_calls calls;
    if (own_calls_enter(&calls, context)) DRIVER(cuMemAlloc_v2, &stand_in, 1);
    own_calls_leave(&calls);
    if (!stand_in) {
        void *handle = context ? context->handle : NULL;
        bool is_pushed = handle && DRIVER(cuCtxPushCurrent_v2, handle) == CODE_SUCCESS;
        int code = DRIVER(cuCtxSynchronize);
        if (is_pushed) DRIVER(cuCtxPopCurrent_v2, &handle);
        return code;
    }
    return call_real_with(call, 0, stand_in);
}

/* The allocation that this one will push out of the quarantine is the cheapest stand-in. Null if there is none that
 * has been checked. */
static struct padded *take_stand_in(const struct padded *padded) {
    if (!padded->table || !padded->allocation.owner || captures_are_open()) return NULL;
    zone_table_lock();
    struct padded *oldest = inspection_is_current(padded->context) ? quarantine_take_for(padded) : NULL;
    zone_table_unlock();
    return oldest;
}

/* A pool's allocation is freed without a wait. */
static int allow_now(struct call *call, const struct padded *padded) {
    struct padded *stand_in = take_stand_in(padded);
    if (stand_in) {
        int code = call_real_with(call, 0, stand_in->held.start);
        code == CODE_SUCCESS ? free(stand_in) : quarantine_release(stand_in, NULL);
        return code;
    }
    if (padded->allocation.owner || padded->is_guarded || captures_are_open()) {
        return wait_as_a_free_does(call, padded->table || padded->allocation.owner ? padded->context : NULL);
    }
    int code = poll_known_fault(padded->context);
    return code == STREAM_CAPTURING ? CODE_SUCCESS : code;
}

/* A capture on another stream can forbid the call. */
static int allow_in_order(struct call *call, void *stream) {
    if (!captures_are_open()) return CODE_SUCCESS;
    uintptr_t stand_in = 0;
    struct own_calls calls;
    own_calls_enter(&calls, NULL);
    DRIVER(cuMemAllocAsync, &stand_in, 1, stream);
    own_calls_leave(&calls);
    return stand_in ? call_real_with(call, 0, stand_in) : CODE_SUCCESS;
}

static void keep(struct padded *padded) {
    zone_table_lock();
    quarantine_add(padded);
    zone_table_unlock();
}

/* Until its zones are filled, a pool's allocation can still be another's, whose free is queued. */
static void keep_now(struct padded *padded) {
    zone_table_lock();
    zone_table_settle(padded->table);
    if (!padded->is_guarded && !padded->awaits_fill && quarantine_make_room(padded))
        fills_put_off(padded, UNFILLED_FREED);
    quarantine_add(padded);
    zone_table_unlock();
}

/* Returns false if the stream cannot tell us when it gets there. */
static bool keep_in_order(struct padded *padded, void *handle) {
    padded->freed_on = streams_get(handle);
    bool runs_our_kernels = padded->freed_on && contexts_owner(padded->freed_on->context) == padded->context;
    zone_table_lock();
    bool fills = runs_our_kernels && quarantine_make_room(padded);
    zone_table_unlock();
    if (runs_our_kernels && !fills && !padded->allocation.owner && !padded->is_guarded) {
        uintptr_t held = padded->held.start;
        padded_remove(padded);
        zone_table_part_with(padded, handle);
        DRIVER(cuMemFreeAsync, held, handle);
        return true;
    }
    if (!zone_table_signal_free(padded, handle, fills)) return false;
    keep(padded);
    return true;
}

static int free_unwatched(struct call *call, struct padded *padded, void *stream) {
    int code = !padded->is_guarded ? call_real_with(call, 0, padded->held.start)
               : stream            ? DRIVER(cuStreamSynchronize, stream)
                                   : allow_now(call, padded);
    if (code != CODE_SUCCESS) return code;
    padded_remove(padded);
    if (padded->is_guarded) guards_unmap(padded);
    free(padded);
    return code;
}

/* A capture takes no free but that of its own allocations. */
static int free_claimed(struct call *call, struct padded *padded) {
    void *stream = call->hook->stream_index < 0 ? NULL : streams_argument(call);
    if (stream && captures_check(stream) != CODE_SUCCESS) return call_real_with(call, 0, NOWHERE);
    if (!padded->table) return free_unwatched(call, padded, stream);
    padded->release = allocation_calls_release(call);
    int code = stream ? allow_in_order(call, stream) : CODE_SUCCESS;
    if (code != CODE_SUCCESS || (stream && keep_in_order(padded, stream))) return code;
    code = stream ? DRIVER(cuStreamSynchronize, stream) : allow_now(call, padded);
    if (code == CODE_SUCCESS) (stream ? keep : keep_now)(padded);
    return code;
}

int freeing_free(struct call *call) {
    uintptr_t address = call_word(call, 0);
    struct padded *padded = padded_claim(address);
    struct padded_view view;
    if (!padded) return padded_find(address, &view) ? call_real_with(call, 0, NOWHERE) : call_real(call);
    int code = free_claimed(call, padded);
    if (code != CODE_SUCCESS) padded_unclaim(padded);
    return code;
}
