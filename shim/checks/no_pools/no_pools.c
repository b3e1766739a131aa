/* Under NO_POOLS a framework calls CUDA for each tensor, which a capture forbids. Its graph also counts on the pool to
 * keep the memory that it uses. So what a framework allocates during a capture is never freed, and what it frees then
 * is freed afterwards. */
#include <stdlib.h>

#include "checks/check.h"
#include "process/driver.h"
#include "process/mutex.h"
#include "process/settings.h"
#include "stack/libraries.h"
#include "state/captures.h"
#include "util/map.h"

struct deferred {
    struct deferred *next;
    uintptr_t address;
};

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static struct map kept;
static struct deferred *deferred;

static bool is_frameworks(struct site site) { return libraries_of(site.native) & LIBRARY_POOL; }

static int on_allocate(struct op *op) {
    if (op->allocation.kind != ALLOCATION_DEVICE || !captures_are_open() || !is_frameworks(op->allocation.allocated))
        return op_next(op);
    int mode = CAPTURE_MODE_RELAXED;
    DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    int code = op_next(op);
    DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    mutex_lock(&mutex);
    if (code == CODE_SUCCESS && !op->allocation.pooled) map_put(&kept, op->allocation.start, &kept);
    mutex_unlock(&mutex);
    return code;
}

static bool defer(uintptr_t address) {
    struct deferred *added = malloc(sizeof *added);
    if (!added) return false;
    mutex_lock(&mutex);
    *added = (struct deferred){deferred, address};
    deferred = added;
    mutex_unlock(&mutex);
    return true;
}

static void free_deferred(struct op *op) {
    mutex_lock(&mutex);
    struct deferred *list = deferred;
    deferred = NULL;
    mutex_unlock(&mutex);
    for (struct deferred *each; (each = list); free(each)) {
        list = each->next;
        op->free.address = each->address;
        op_next_with(op, 0, (const void *)each->address);
    }
}

static int on_free(struct op *op) {
    uintptr_t address = op->free.address;
    if (op->free.kind != FREE_DEVICE || op->is_async || !address) return op_next(op);
    mutex_lock(&mutex);
    bool is_kept = map_take(&kept, address);
    mutex_unlock(&mutex);
    if (is_kept || (captures_are_open() && is_frameworks(site_of(op->call, NULL)) && defer(address)))
        return CODE_SUCCESS;
    int code = op_next(op);
    if (code == CODE_SUCCESS && !captures_are_open()) free_deferred(op);
    return code;
}

static bool start(void) { return settings()->no_pools; }

const struct check no_pools_check = {.start = start, .on = {[OP_ALLOCATE] = on_allocate, [OP_FREE] = on_free}};
