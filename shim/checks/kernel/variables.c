#include "checks/kernel/variables.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "process/coverage.h"
#include "process/mutex.h"
#include "state/allocation_calls.h"
#include "util/map.h"

enum { VARIABLES_MAX = 1 << 15 };

struct record {
    struct variable variable;
    const struct module_code *code;
    const struct context *context;
    LIST_ENTRY(record) link, link_of_code;
};

LIST_HEAD(records, record);

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static void *root;
static struct records all;
static struct map by_code; /* of struct records */
static size_t count;
static _Atomic uint64_t version;
static atomic_bool has_managed;

bool variables_include_managed(void) { return has_managed; }

uint64_t variables_version(void) { return version; }

/* Variables that overlap are equal. */
static int compare(const void *left, const void *right) {
    const struct variable *a = left;
    const struct variable *b = right;
    return a->start + a->size <= b->start ? -1 : a->start >= b->start + b->size;
}

static struct record *find(uintptr_t start, size_t size) {
    struct record **node = tfind(&(struct variable){start, .size = size}, &root, compare);
    return node ? *node : NULL;
}

bool variables_find(uintptr_t address, struct variable *found) {
    mutex_lock(&mutex);
    const struct record *record = find(address, 1);
    if (record) *found = record->variable;
    mutex_unlock(&mutex);
    return record;
}

static void drop(struct record *record) {
    tdelete(record, &root, compare);
    LIST_REMOVE(record, link);
    LIST_REMOVE(record, link_of_code);
    free(record);
    count--;
    version++;
}

static struct records *records_of(const struct module_code *code) {
    struct records *records = map_get(&by_code, (uintptr_t)code);
    if (records || !(records = calloc(1, sizeof *records)) || map_put(&by_code, (uintptr_t)code, records))
        return records;
    free(records);
    return NULL;
}

static bool insert(const struct record *wanted) {
    for (struct record *old; (old = find(wanted->variable.start, wanted->variable.size));) drop(old);
    struct records *records = count < VARIABLES_MAX ? records_of(wanted->code) : NULL;
    struct record *record = records ? malloc(sizeof *record) : NULL;
    if (record) *record = *wanted;
    if (!record || !tsearch(record, &root, compare)) {
        free(record);
        return false;
    }
    LIST_INSERT_HEAD(&all, record, link);
    LIST_INSERT_HEAD(records, record, link_of_code);
    count++;
    version++;
    return true;
}

static bool is_known(const struct module_code *code, uintptr_t start, size_t size) {
    mutex_lock(&mutex);
    const struct record *record = find(start, size);
    bool is_same = record && record->code == code && record->variable.start == start && record->variable.size == size;
    mutex_unlock(&mutex);
    return is_same;
}

void variables_add(const struct module_code *code, uintptr_t start, size_t size, const char *symbol) {
    if (!size || is_known(code, start, size)) return;
    struct record record = {
        {start, size, .follows_another = allocation_calls_ask_driver(start - 1, &(struct allocation){0})},
        code,
        .context = contexts_allocating()};
    snprintf(record.variable.symbol, sizeof record.variable.symbol, "%s", symbol);
    mutex_lock(&mutex);
    bool is_kept = insert(&record);
    mutex_unlock(&mutex);
    if (!is_kept) coverage_add_loss(1, "too many variables are in use", "accesses through pointers to some variables");
}

int variables_on_get(struct op *op) {
    int code = op_next(op);
    const uintptr_t *start = call_pointer(op->call, 0);
    struct allocation known;
    if (code != CODE_SUCCESS || !start || !allocation_calls_ask_driver(*start, &known)) return code;
    if (known.start == *start)
        variables_add(modules_of_handle(call_pointer(op->call, 2)), known.start, known.size, call_pointer(op->call, 3));
    has_managed |= known.on_host;
    return code;
}

static void forget_code(const struct module_code *code) {
    struct records *records = map_take(&by_code, (uintptr_t)code);
    for (struct record *next = records ? LIST_FIRST(records) : NULL, *record; (record = next); drop(record))
        next = LIST_NEXT(record, link_of_code);
    free(records);
}

/* One whose module is not known can be of any. */
void variables_forget_module(const struct module_code *code) {
    mutex_lock(&mutex);
    forget_code(code);
    forget_code(NULL);
    mutex_unlock(&mutex);
}

void variables_end_with(const struct context *context) {
    mutex_lock(&mutex);
    for (struct record *next = LIST_FIRST(&all), *record; (record = next);) {
        next = LIST_NEXT(record, link);
        if (!record->context || record->context == context) drop(record);
    }
    mutex_unlock(&mutex);
}

void variables_visit(void (*visit)(const struct variable *variable, void *data), void *data) {
    mutex_lock(&mutex);
    for (const struct record *record = LIST_FIRST(&all); record; record = LIST_NEXT(record, link))
        visit(&record->variable, data);
    mutex_unlock(&mutex);
}
