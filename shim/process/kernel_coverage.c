#include "process/kernel_coverage.h"

#include <stdlib.h>

#include "process/fork_guard.h"
#include "process/lock.h"
#include "util/hash.h"
#include "util/map.h"

struct counter_entry {
    struct unchecked_kernel counter;
    struct counter_entry *next;
};

static _Atomic uint64_t checked;
static struct counter_entry without_room = {{.reason = "there was too little memory"}, NULL};
static struct map by_key;

void kernel_coverage_add_checked(uint64_t launches) {
    atomic_fetch_add_explicit(&checked, launches, memory_order_relaxed);
}

struct unchecked_kernel *kernel_coverage_counter(const char *kernel, const char *reason) {
    uint64_t key = hash_mix(hash_mix(0, (uintptr_t)kernel), (uintptr_t)reason);
    lock_acquire();
    struct counter_entry *entry = map_get(&by_key, key);
    if (!entry && (entry = malloc(sizeof *entry))) {
        *entry = (struct counter_entry){{kernel, reason, 0}, without_room.next};
        without_room.next = entry;
        map_put(&by_key, key, entry);
    }
    lock_release();
    return entry ? &entry->counter : &without_room.counter;
}

void kernel_coverage_rank(struct kernel_coverage *coverage, const struct unchecked_kernel *unchecked) {
    size_t at = 0;
    while (at < BUSIEST_KERNELS && coverage->busiest[at].launches >= unchecked->launches) at++;
    if (at == BUSIEST_KERNELS) return;
    memmove(&coverage->busiest[at + 1], &coverage->busiest[at], (BUSIEST_KERNELS - 1 - at) * sizeof *unchecked);
    coverage->busiest[at] = (struct unchecked_kernel){unchecked->kernel, unchecked->reason, unchecked->launches};
}

struct kernel_coverage kernel_coverage(void) {
    struct kernel_coverage coverage = {.checked = checked};
    for (const struct counter_entry *entry = &without_room; entry; entry = entry->next) {
        coverage.unchecked += entry->counter.launches;
        kernel_coverage_rank(&coverage, &entry->counter);
    }
    return coverage;
}

static void forget(void) {
    checked = 0;
    for (struct counter_entry *entry = &without_room; entry; entry = entry->next) entry->counter.launches = 0;
}

IN_FORKED_CHILD(forget)
