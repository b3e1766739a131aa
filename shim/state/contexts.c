#include "state/contexts.h"

#include <stdio.h>
#include <stdlib.h>

#include "process/counters.h"
#include "process/driver.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/settings.h"
#include "report/record.h"
#include "state/extensions.h"

enum { UUID_BYTES = 16 };

static struct gpu gpus[GPUS_MAX];
static struct context *_Atomic first;

struct created {
    void *handle;
    void *primary; /* that a green one has retained, or null */
    struct gpu gpu;
    enum context_kind kind;
};

struct context *contexts_first(void) {
    return first;
}

struct context *contexts_find(void *handle) {
    FOR_EACH_CONTEXT(context) {
        if (handle && context->handle == handle) return context;
    }
    return NULL;
}

struct context *contexts_primary(int gpu_index) {
    FOR_EACH_CONTEXT(context) {
        if (context->kind == CONTEXT_PRIMARY && context->gpu && context->gpu->index == gpu_index) return context;
    }
    return NULL;
}

const struct gpu *contexts_gpu(void *handle) {
    const struct context *context = contexts_find(handle);
    return context ? context->gpu : NULL;
}

struct context *contexts_owner(struct context *context) {
    const struct gpu *gpu = context && context->kind == CONTEXT_GREEN ? context->gpu : NULL;
    return gpu ? contexts_primary(gpu->index) : context;
}

HOT struct context *contexts_allocating(void) {
    struct context *context = contexts_find(contexts_current());
    return context && context->gpu ? contexts_owner(context) : NULL;
}

static struct context *unused_record(void) {
    FOR_EACH_CONTEXT(context) {
        if (!context->handle) return context;
    }
    struct context *context = extensions_new_record(RECORD_CONTEXT, sizeof *context);
    if (!context) return NULL;
    context->next = first;
    first = context;
    return context;
}

struct context *contexts_get(void *handle) {
    lock_acquire();
    struct context *context = contexts_find(handle);
    if (!context && (context = unused_record())) context->handle = handle;
    lock_release();
    return context;
}

void contexts_forget(struct context *context) {
    lock_acquire();
    context->marks = MARKS_UNTRIED;
    context->lost_work_order = 0;
    if (context->kind != CONTEXT_PRIMARY) {
        context->handle = NULL;
        context->kind = CONTEXT_UNSEEN;
        context->gpu = NULL;
    }
    lock_release();
}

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

/* Returns false if the context is new. */
static bool retain_again(void *handle) {
    struct context *context = contexts_find(handle);
    bool is_known = context && context->kind == CONTEXT_PRIMARY;
    if (is_known) context->retains++;
    return is_known;
}

static void begin(void *handle, enum context_kind kind, const struct gpu *gpu) {
    struct context *context = contexts_get(handle);
    if (!context || gpu->index < 0 || gpu->index >= GPUS_MAX) return;
    gpus[gpu->index] = *gpu;
    context->gpu = &gpus[gpu->index];
    context->retains = 1;
    context->kind = kind;
}

static void add(void *data) {
    const struct created *created = data;
    if (retain_again(created->handle)) return;
    if (created->primary && !retain_again(created->primary)) begin(created->primary, CONTEXT_PRIMARY, &created->gpu);
    begin(created->handle, created->kind, &created->gpu);
    /* The wrapper must know that there was one, even if the process leaves no summary. */
    if (counter_total(COUNTER_CONTEXTS) == 0 && settings_collect_paths()) record_collect(record_new("context"));
    counter_add(COUNTER_CONTEXTS);
}

/* Only a retain tells the handle. The green context's own reference keeps the release from ending anything. */
static void *primary_under_green(int gpu_index) {
    void *handle;
    if (DRIVER(cuDevicePrimaryCtxRetain, &handle, gpu_index) != CODE_SUCCESS) return NULL;
    DRIVER(cuDevicePrimaryCtxRelease_v2, gpu_index);
    return handle;
}

void *contexts_created_by(const struct call *call) {
    void *handle = *(void **)call_pointer(call, 0);
    if (call->hook->variant == CONTEXT_GREEN) DRIVER(cuCtxFromGreenCtx, &handle, handle);
    return handle;
}

int contexts_on_create(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    struct created created = {.handle = contexts_created_by(call), .kind = call->hook->variant};
    if (retain_again(created.handle)) return code;
    created.gpu.index = (int)args_named(call->hook->function, call->args, "dev");
    if (created.kind == CONTEXT_GREEN) created.primary = primary_under_green(created.gpu.index);
    read_uuid(&created.gpu);
    created.gpu.reaches_host = contexts_gpu_attribute(&created.gpu, DEVICE_REACHES_HOST);
    created.gpu.has_mps = contexts_gpu_attribute(&created.gpu, DEVICE_HAS_MPS);
    lock_run(add, &created);
    return code;
}

int contexts_on_attach(struct call *call) {
    int code = call_real(call);
    struct context *context = code == CODE_SUCCESS ? contexts_find(*(void **)call_pointer(call, 0)) : NULL;
    if (context) context->retains++;
    return code;
}

int contexts_gpu_attribute(const struct gpu *gpu, int attribute) {
    int value = 0;
    return gpu && DRIVER(cuDeviceGetAttribute, &value, attribute, gpu->index) == CODE_SUCCESS ? value : 0;
}

HOT void *contexts_current(void) {
    void *context = NULL;
    return DRIVER(cuCtxGetCurrent, &context) == CODE_SUCCESS ? context : NULL;
}

static void forget_all(void) { first = NULL; }

IN_FORKED_CHILD(forget_all)
