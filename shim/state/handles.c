#include "state/handles.h"

#include <stdlib.h>

#include "process/mutex.h"

enum { SETS = 1024, WAYS = 8, RECORDS = SETS * WAYS };

static struct {
    struct handle_record *records;
    uint64_t serial;
    unsigned incomplete_kinds;
} table;
STATIC_MUTEX(mutex, RANK_EVENTS);

/* Pointers to the driver's objects share one space of values. Numbers have a space for each kind. */
static unsigned space_of(enum handle_kind kind) {
    bool is_number = kind == HANDLE_TEXTURE || kind == HANDLE_SURFACE || kind >= HANDLE_PHYSICAL;
    return is_number ? kind : 0;
}

static struct handle_record *set_of(uint64_t value) { return table.records + hash_mix(0, value) % SETS * WAYS; }

static struct handle_record *look_up(enum handle_kind kind, uint64_t value) {
    if (!table.records) return NULL;
    for (struct handle_record *record = set_of(value), *end = record + WAYS; record < end; record++) {
        if (record->serial && record->value == value && space_of(record->kind) == space_of(kind)) return record;
    }
    return NULL;
}

static bool is_live(const struct handle_record *record) { return record->serial && !record->destroyed.call; }

static struct handle_record *make_room(uint64_t value) {
    struct handle_record *least = set_of(value);
    for (struct handle_record *record = least, *end = record + WAYS; record < end; record++) {
        if (is_live(record) == is_live(least) ? record->serial < least->serial : is_live(least)) least = record;
    }
    if (is_live(least)) table.incomplete_kinds |= 1U << least->kind;
    return least;
}

void handles_add(struct handle_record record) {
    mutex_lock(&mutex);
    if (!table.records) table.records = calloc(RECORDS, sizeof *table.records);
    if (table.records) {
        struct handle_record *place = look_up(record.kind, record.value);
        record.serial = ++table.serial;
        *(place ? place : make_room(record.value)) = record;
    } else {
        table.incomplete_kinds |= 1U << record.kind;
    }
    mutex_unlock(&mutex);
}

struct handle_record handles_destroy(enum handle_kind kind, uint64_t value, struct release release) {
    struct handle_record before = {0};
    mutex_lock(&mutex);
    struct handle_record *record = look_up(kind, value);
    if (record && record->kind == kind && is_live(record)) {
        before = *record;
        record->destroyed = release;
    }
    mutex_unlock(&mutex);
    return before;
}

void handles_restore(const struct handle_record *record) {
    mutex_lock(&mutex);
    struct handle_record *place = look_up(record->kind, record->value);
    if (place && place->serial == record->serial) *place = *record;
    if (!place && record->serial) table.incomplete_kinds |= 1U << record->kind;
    mutex_unlock(&mutex);
}

void handles_forget(enum handle_kind kind, uint64_t value) {
    mutex_lock(&mutex);
    struct handle_record *record = look_up(kind, value);
    if (record) *record = (struct handle_record){0};
    mutex_unlock(&mutex);
}

void handles_end_with(const struct context *context, struct release release) {
    mutex_lock(&mutex);
    for (size_t i = 0; table.records && i < RECORDS; i++) {
        struct handle_record *record = &table.records[i];
        if (record->owner != context || !is_live(record)) continue;
        if (record->kind <= HANDLE_MODULE) record->destroyed = release;
        if (record->kind == HANDLE_EXECUTABLE) *record = (struct handle_record){0};
    }
    mutex_unlock(&mutex);
    handles_add((struct handle_record){(uintptr_t)context->handle, .kind = HANDLE_CONTEXT, .destroyed = release});
}

bool handles_find(enum handle_kind kind, uint64_t value, struct handle_record *found) {
    mutex_lock(&mutex);
    const struct handle_record *record = look_up(kind, value);
    if (record) *found = *record;
    mutex_unlock(&mutex);
    return record;
}

bool handles_find_live(enum handle_kind kind, uint64_t value, struct handle_record *found) {
    return handles_find(kind, value, found) && found->kind == kind && is_live(found);
}

bool handles_search(enum handle_kind kind, handle_test *test, const void *data, struct handle_record *found) {
    uint64_t newest = 0;
    mutex_lock(&mutex);
    for (size_t i = 0; table.records && i < RECORDS; i++) {
        const struct handle_record *record = &table.records[i];
        if (record->serial <= newest || record->kind != kind || !test(record, data)) continue;
        *found = *record;
        newest = record->serial;
    }
    mutex_unlock(&mutex);
    return newest;
}

bool handles_are_complete(enum handle_kind kind) {
    mutex_lock(&mutex);
    bool is_complete = !(table.incomplete_kinds >> kind & 1);
    mutex_unlock(&mutex);
    return is_complete;
}

static void forget(void) { memset(&table, 0, sizeof table); }

IN_FORKED_CHILD(forget)
