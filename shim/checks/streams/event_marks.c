#include "checks/streams/event_marks.h"

#include <stdlib.h>

#include "util/map.h"

struct entry {
    struct event_mark known;
    void *event;
    struct entry *next, **link;
};

static struct map by_event;
static struct entry *entries;
static size_t tidied_at; /* the number of entries that the last tidying left */

const struct event_mark *event_marks_find(void *event) { return map_get(&by_event, (uintptr_t)event); }

static void discard(struct entry *entry) {
    map_take(&by_event, (uintptr_t)entry->event);
    *entry->link = entry->next;
    if (entry->next) entry->next->link = entry->link;
    timelines_release(&entry->known.mark);
    free(entry);
}

void event_marks_tidy(void) {
    for (struct entry *entry = entries, *next; entry; entry = next) {
        next = entry->next;
        if (!entry->known.is_shared && timelines_is_spent(&entry->known.mark)) discard(entry);
    }
    tidied_at = by_event.count;
}

static struct entry *get(void *event) {
    struct entry *entry = map_get(&by_event, (uintptr_t)event);
    if (entry) return entry;
    if (by_event.count > 2 * tidied_at + 1024) event_marks_tidy();
    if (!(entry = malloc(sizeof *entry)) || !map_put(&by_event, (uintptr_t)event, entry)) {
        free(entry);
        return NULL;
    }
    *entry = (struct entry){.event = event, .next = entries, .link = &entries};
    if (entries) entries->link = &entry->next;
    return entries = entry;
}

/* A wait that we cannot follow may as well be the host's. */
void event_marks_record(void *event, struct mark mark, struct deed record) {
    struct entry *entry = get(event);
    if (!entry || entry->known.is_shared) timelines_wait(&mark, history_tick(), NULL);
    if (!entry) return timelines_release(&mark);
    timelines_release(&entry->known.mark);
    entry->known.mark = mark;
    entry->known.record = record;
}

void event_marks_share(void *event) {
    struct entry *entry = get(event);
    if (entry) entry->known.is_shared = true;
}

void event_marks_forget(void *event) {
    struct entry *entry = map_get(&by_event, (uintptr_t)event);
    if (entry) discard(entry);
}
