#include "process/counters.h"
#include "process/fork_guard.h"

/* The first threads get a shard each. Later ones share the rest. */
enum { OWN_SHARDS = 96, SHARED_SHARDS = 32 };

static struct shard { _Alignas(CACHE_LINE) _Atomic uint64_t counts[COUNTER_KINDS]; } shards[OWN_SHARDS + SHARED_SHARDS];
static _Atomic uint64_t shards_given;
static THREAD_LOCAL struct shard *shard;

void counter_add_slowly(enum counter counter) {
    if (!shard) {
        uint64_t number = shards_given++;
        shard = &shards[number < OWN_SHARDS ? number : OWN_SHARDS + number % SHARED_SHARDS];
    }
    if (counter == COUNTER_CALLS && shard < &shards[OWN_SHARDS]) this_thread.counts = shard->counts;
    atomic_fetch_add_explicit(&shard->counts[counter], 1, memory_order_relaxed);
}

uint64_t counter_total(enum counter counter) {
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(shards); i++) total += shards[i].counts[counter];
    return total;
}

static void reset(void) {
    if (shards_given) memset(shards, 0, sizeof shards);
    this_thread.counts = NULL;
    shard = NULL;
    shards_given = 0;
}

IN_FORKED_CHILD(reset)
