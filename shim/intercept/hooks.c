#include "intercept/hooks.h"

#include <stdatomic.h>

#include "arch/gate.h"
#include "dispatch/routes.h"
#include "intercept/proc_address.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "process/lock.h"
#include "process/module.h"
#include "process/settings.h"
#include "util/hash.h"
#include "util/map.h"

struct hook hooks[GATE_POOL_SIZE];
static _Atomic size_t hook_count;
static struct map by_target;

/* For each hook, the address of a runtime's function, which can be unloaded, or one of these. */
enum { LASTS, IS_GONE };
static _Atomic uintptr_t targets[GATE_POOL_SIZE];

struct hook hooks_make(const struct api_function *function, void *real, struct runtime_queries runtime) {
    struct hook hook = {.function = function, .real = real, .runtime = runtime};
    hook.transparent = !function || settings()->disable;
    if (hook.transparent) return hook;
    routes_attach(&hook);
    if (strcmp(api_call(function), "cuGetProcAddress") == 0) hook.handler = proc_address_on_get;
    hook.stack_words = args_stack_words(function);
    hook.is_plain = !hook.handler && !hook.stack_words && !settings()->trace;
    return hook;
}

static uint64_t key_of(const struct api_function *function, const void *real, struct runtime_queries runtime) {
    uint64_t key = hash_number(hash_number(HASH_START, (uintptr_t)real), (uintptr_t)function);
    return hash_number(key, (uintptr_t)runtime.error_text);
}

static struct hook *free_hook(void) {
    static size_t next;
    if (hook_count < GATE_POOL_SIZE) return &hooks[hook_count++];
    for (size_t tries = 0; tries < GATE_POOL_SIZE; tries++) {
        struct hook *hook = &hooks[next++ % GATE_POOL_SIZE];
        if (targets[hooks_index(hook)] != IS_GONE) continue;
        map_take(&by_target, key_of(hook->function, hook->real, hook->runtime));
        return hook;
    }
    return NULL;
}

void hooks_note_unloaded(void) {
    for (size_t i = 0; i < hook_count; i++) {
        uintptr_t target = targets[i];
        if (target > IS_GONE && !module_at(target, &(struct module){0})) targets[i] = IS_GONE;
    }
}

const struct hook *hooks_get(const struct api_function *function, void *real, struct runtime_queries runtime) {
    bool is_drivers = function && function->major == API_DRIVER;
    if (function && !settings()->disable) {
        if (is_drivers) driver_find();
        coverage_add_layer(is_drivers ? LAYER_DRIVER : LAYER_SHARED_RUNTIME);
    }
    /* Another interposer can hand out code that lies in no module. */
    bool can_go = !is_drivers && module_at((uintptr_t)real, &(struct module){0});
    uint64_t key = key_of(function, real, runtime);
    lock_acquire();
    struct hook *hook = map_get(&by_target, key);
    if (!hook && (hook = free_hook())) {
        *hook = hooks_make(function, real, runtime);
        map_put(&by_target, key, hook);
    }
    if (hook) targets[hooks_index(hook)] = can_go ? (uintptr_t)real : LASTS;
    lock_release();
    if (!hook) coverage_add_loss(1, "CUDA was loaded at too many addresses", "functions that were looked up late");
    return hook;
}

void *hooks_wrap(const struct api_function *function, void *real, struct runtime_queries runtime) {
    const struct hook *hook = module_is_ours((uintptr_t)real) ? NULL : hooks_get(function, real, runtime);
    return hook ? (void *)(gate_pool + hooks_index(hook) * GATE_THUNK_SIZE) : real;
}

const struct hook *hooks_of_thunk(const void *address) {
    uintptr_t index = ((uintptr_t)address - (uintptr_t)gate_pool) / GATE_THUNK_SIZE;
    return index < hook_count ? hooks_at(index) : NULL;
}
