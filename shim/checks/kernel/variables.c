#include "checks/kernel/variables.h"

#include <stdio.h>
#include <stdlib.h>

#include "process/mutex.h"
#include "state/allocation_calls.h"

enum { VARIABLES_MAX = 4096 };

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static struct variable *variables;
static size_t count;
static _Atomic uint64_t version;
static atomic_bool has_managed;

bool variables_include_managed(void) { return has_managed; }

uint64_t variables_version(void) { return version; }

bool variables_find(uintptr_t address, struct variable *found) {
    mutex_lock(&mutex);
    size_t at = 0;
    while (at < count && address - variables[at].start >= variables[at].size) at++;
    bool is_found = at < count;
    if (is_found) *found = variables[at];
    mutex_unlock(&mutex);
    return is_found;
}

static void drop_range(uintptr_t start, size_t size) {
    for (size_t at = count; at-- > 0;) {
        if (variables[at].start < start + size && start < variables[at].start + variables[at].size)
            variables[at] = variables[--count];
    }
    version++;
}

void variables_add(uintptr_t start, size_t size, const char *symbol) {
    struct variable variable;
    if (!size || (variables_find(start, &variable) && variable.start == start && variable.size == size)) return;
    variable = (struct variable){start, size,
                                 .follows_another = allocation_calls_ask_driver(start - 1, &(struct allocation){0})};
    snprintf(variable.symbol, sizeof variable.symbol, "%s", symbol);
    mutex_lock(&mutex);
    if (!variables) variables = calloc(VARIABLES_MAX, sizeof *variables);
    drop_range(start, size);
    if (variables && count < VARIABLES_MAX) variables[count++] = variable;
    mutex_unlock(&mutex);
}

int variables_on_get(struct op *op) {
    int code = op_next(op);
    const uintptr_t *start = call_pointer(op->call, 0);
    struct allocation known;
    if (code != CODE_SUCCESS || !start || !allocation_calls_ask_driver(*start, &known)) return code;
    if (known.start == *start) variables_add(known.start, known.size, call_pointer(op->call, 3));
    has_managed |= known.on_host;
    return code;
}

void variables_forget_unloaded(void) {
    for (size_t at = VARIABLES_MAX; at-- > 0;) {
        mutex_lock(&mutex);
        at = min_u64(at, count);
        struct variable variable = at < count ? variables[at] : (struct variable){0};
        mutex_unlock(&mutex);
        struct allocation known;
        if (!variable.size || (allocation_calls_ask_driver(variable.start, &known) && known.size == variable.size))
            continue;
        mutex_lock(&mutex);
        drop_range(variable.start, variable.size);
        mutex_unlock(&mutex);
    }
}

void variables_visit(void (*visit)(const struct variable *variable, void *data), void *data) {
    mutex_lock(&mutex);
    for (size_t at = 0; at < count; at++) visit(&variables[at], data);
    mutex_unlock(&mutex);
}
