#include "track/contexts.h"

#include <stdio.h>

#include "core/counters.h"
#include "core/driver.h"
#include "core/lock.h"
#include "core/map.h"
#include "core/settings.h"
#include "report/record.h"

enum { GPUS_MAX = 128, UUID_BYTES = 16 };

static struct gpu gpus[GPUS_MAX];
static struct map gpu_of_context;

struct created {
    void *context;
    struct gpu gpu;
    bool is_primary;
};

/* As nvidia-smi writes it. Asked for now, because a faulted driver may not answer later. */
static void read_uuid(struct gpu *gpu) {
    uint8_t bytes[UUID_BYTES];
    if (DRIVER(cuDeviceGetUuid_v2, bytes, gpu->index) != CODE_SUCCESS) return;
    char *end = stpcpy(gpu->uuid, "GPU");
    for (int i = 0; i < UUID_BYTES; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) *end++ = '-';
        end += snprintf(end, sizeof "ff", "%02x", bytes[i]);
    }
}

static void add(void *data) {
    const struct created *created = data;
    if (created->is_primary && map_get(&gpu_of_context, (uintptr_t)created->context)) return;
    if (created->gpu.index >= 0 && created->gpu.index < GPUS_MAX) {
        gpus[created->gpu.index] = created->gpu;
        map_put(&gpu_of_context, (uintptr_t)created->context, &gpus[created->gpu.index]);
    }
    /* The wrapper must know that there was one, even if the process leaves no summary. */
    if (counter_total(COUNTER_CONTEXTS) == 0 && settings_collect_paths()) record_collect(record_new("context"));
    counter_add(COUNTER_CONTEXTS);
}

int contexts_on_create(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    struct created created = {.context = *(void **)call_pointer(call, 0),
                              .is_primary = call->hook->function == &api_functions[API_cuDevicePrimaryCtxRetain_0]};
    if (created.is_primary && contexts_gpu(created.context)) return code;
    created.gpu.index = (int)args_named(call->hook->function, call->args, "dev");
    read_uuid(&created.gpu);
    lock_run(add, &created);
    return code;
}

void *contexts_current(void) {
    void *context = NULL;
    return DRIVER(cuCtxGetCurrent, &context) == CODE_SUCCESS ? context : NULL;
}

const struct gpu *contexts_gpu(void *context) {
    lock_acquire();
    const struct gpu *gpu = map_get(&gpu_of_context, (uintptr_t)context);
    lock_release();
    return gpu;
}
