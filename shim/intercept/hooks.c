#include "intercept/hooks.h"

#include "core/coverage.h"
#include "core/driver.h"
#include "core/hash.h"
#include "core/lock.h"
#include "core/map.h"
#include "core/module.h"
#include "core/settings.h"
#include "intercept/gate.h"
#include "intercept/handlers.h"

struct hook hooks[GATE_POOL_SIZE];
static size_t hook_count, first_free; /* a free hook has no `real` */
static struct map by_target;

struct hook hooks_make(const struct api_function *function, void *real, struct runtime_queries runtime) {
    struct hook hook = {.function = function, .real = real, .runtime = runtime};
    hook.transparent = !function || settings()->disable;
    if (hook.transparent) return hook;
    handlers_attach(&hook);
    hook.stack_words = function->stack_words;
    hook.is_plain = !hook.handler && !hook.stack_words && !settings()->trace;
    return hook;
}

static uint64_t key_of(const struct api_function *function, const void *real, struct runtime_queries runtime) {
    uint64_t key = hash_number(hash_number(HASH_START, (uintptr_t)real), (uintptr_t)function);
    return hash_number(key, (uintptr_t)runtime.error_text);
}

static struct hook *free_hook(void) {
    while (first_free < hook_count && hooks[first_free].real) first_free++;
    if (first_free == GATE_POOL_SIZE) return NULL;
    hook_count = larger(hook_count, first_free + 1);
    return &hooks[first_free];
}

/* Another interposer can hand out code that lies in no module, so only a runtime's functions count as gone. */
void hooks_forget_unloaded(void) {
    lock_acquire();
    for (struct hook *hook = hooks; hook < hooks + hook_count; hook++) {
        uintptr_t real = (uintptr_t)hook->real;
        if (!real || (hook->function && hook->function->major == API_DRIVER)) continue;
        if (module_at(real, &(struct module){0})) continue;
        map_take(&by_target, key_of(hook->function, hook->real, hook->runtime));
        hook->real = NULL;
        first_free = smaller(first_free, hooks_index(hook));
    }
    lock_release();
}

const struct hook *hooks_get(const struct api_function *function, void *real, struct runtime_queries runtime) {
    if (function && !settings()->disable && function->major == API_DRIVER) {
        driver_find();
        coverage_add_layer(LAYER_DRIVER);
    }
    uint64_t key = key_of(function, real, runtime);
    lock_acquire();
    struct hook *hook = map_get(&by_target, key);
    if (!hook && (hook = free_hook())) {
        *hook = hooks_make(function, real, runtime);
        map_put(&by_target, key, hook);
    }
    lock_release();
    if (!hook) coverage_add_loss(1, "CUDA was loaded at too many addresses", "functions that were looked up late");
    return hook;
}

void *hooks_wrap(const struct api_function *function, void *real, struct runtime_queries runtime) {
    const struct hook *hook = module_is_ours((uintptr_t)real) ? NULL : hooks_get(function, real, runtime);
    return hook ? (void *)(gate_pool + hooks_index(hook) * GATE_THUNK_SIZE) : real;
}
