#include "process/budget.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { KB = 1024, MALLOC_HEADER = 16 };

static const size_t limits[BUDGET_COUNT] = {
    [BUDGET_STACKS] = 3072 * KB,      [BUDGET_UNWIND_CACHE] = 1280 * KB, [BUDGET_LAUNCHES] = 3072 * KB,
    [BUDGET_ARGUMENTS] = 2048 * KB,   [BUDGET_GRAPHS] = 2560 * KB,       [BUDGET_GRAPH_ARGUMENTS] = 768 * KB,
    [BUDGET_GRAPH_SITES] = 1024 * KB, [BUDGET_KERNELS] = 32 * 1024 * KB, [BUDGET_ALLOCATIONS] = 192 * 1024 * KB,
    [BUDGET_CODE] = 1024 * 1024 * KB,
};

static _Atomic size_t spent[BUDGET_COUNT], widened[BUDGET_COUNT];

void budget_widen(enum budget budget, size_t size) { widened[budget] = size; }

bool budget_take(enum budget budget, size_t size) {
    for (size_t before = spent[budget]; before + size <= limits[budget] + widened[budget];) {
        if (atomic_compare_exchange_weak(&spent[budget], &before, before + size)) return true;
    }
    return false;
}

void budget_give_back(enum budget budget, size_t size) { spent[budget] -= size; }

void *budget_alloc(enum budget budget, size_t size) {
    if (!budget_take(budget, size + MALLOC_HEADER)) return NULL;
    void *memory = calloc(1, size);
    if (!memory) budget_give_back(budget, size + MALLOC_HEADER);
    return memory;
}

void budget_free(enum budget budget, void *memory, size_t size) {
    if (memory) budget_give_back(budget, size + MALLOC_HEADER);
    free(memory);
}
