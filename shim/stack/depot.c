#include "stack/depot.h"

#include "process/budget.h"
#include "process/coverage.h"
#include "util/map.h"

static struct map kept;

const void *depot_find(uint64_t key) { return map_get(&kept, key); }

void *depot_add(uint64_t key, size_t size) {
    void *memory = budget_take(BUDGET_STACKS, MAP_BYTES_PER_KEY) ? budget_alloc(BUDGET_STACKS, size) : NULL;
    if (memory && map_put(&kept, key, memory)) return memory;
    budget_free(BUDGET_STACKS, memory, size);
    coverage_add_loss(1, "the memory for stacks is full", "the lines of some launches");
    return NULL;
}
