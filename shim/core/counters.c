#include "core/counters.h"
#include "core/fork_guard.h"

/* The first threads get a shard each. Later ones share the rest. */
enum { OWN_SHARDS = 96, SHARED_SHARDS = 32, CACHE_LINE = 64 };

static struct shard { _Alignas(CACHE_LINE) _Atomic uint64_t counts[COUNTER_KINDS]; } shards[OWN_SHARDS + SHARED_SHARDS];
static _Atomic uint64_t shards_given;
static THREAD_LOCAL struct shard *shard;
THREAD_LOCAL _Atomic uint64_t *counters_of_thread;

void counter_add_slowly(enum counter counter) {
    if (!shard) {
        uint64_t number = shards_given++;
        shard = &shards[number < OWN_SHARDS ? number : OWN_SHARDS + number % SHARED_SHARDS];
        if (number < OWN_SHARDS) counters_of_thread = shard->counts;
    }
    atomic_fetch_add_explicit(&shard->counts[counter], 1, memory_order_relaxed);
}

uint64_t counter_total(enum counter counter) {
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(shards); i++) total += shards[i].counts[counter];
    return total;
}

static void reset(void) {
    if (shards_given) memset(shards, 0, sizeof shards);
}

IN_FORKED_CHILD(reset)
