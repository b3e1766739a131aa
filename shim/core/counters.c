#include "core/counters.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SHARDS = 64, CACHE_LINE = 64 };

static struct shard { _Alignas(CACHE_LINE) _Atomic uint64_t counts[COUNTER_KINDS]; } shards[SHARDS];
static atomic_uint shards_given;
static THREAD_LOCAL struct shard *own_shard;

void counter_add(enum counter counter) {
    if (!own_shard) own_shard = &shards[shards_given++ % SHARDS];
    atomic_fetch_add_explicit(&own_shard->counts[counter], 1, memory_order_relaxed);
}

uint64_t counter_total(enum counter counter) {
    uint64_t total = 0;
    for (size_t i = 0; i < SHARDS; i++) total += shards[i].counts[counter];
    return total;
}

static void reset(void) {
    if (shards_given) memset(shards, 0, sizeof shards);
}

ON_LOAD static void reset_at_fork(void) { pthread_atfork(NULL, NULL, reset); }
