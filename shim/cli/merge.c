#include "cli/merge.h"

#include <stdlib.h>

#include "cli/fail.h"
#include "cli/finding_read.h"
#include "cli/records.h"
#include "report/identity.h"
#include "report/origin.h"
#include "util/hash.h"
#include "util/path.h"
#include "util/scratch.h"

enum {
    BYTES_MAX = 32 << 20,
    BYTES_KEPT = BYTES_MAX / 4 * 3,
    ENTRY_BYTES = sizeof(struct entry) + 3 * (size_t)MAP_BYTES_PER_KEY,
    KEY_SLOTS = 1 << 21,
    KEYS_MAX = KEY_SLOTS / 4 * 3,
    SIGHTINGS_MAX = 1000,
};

static uint64_t key_of(const struct finding *finding, bool is_suppressed) {
    return hash_number(identity_place(finding), is_suppressed) | 1;
}

/* Once the table is full, each key that it lacks counts as new. */
static bool is_new(struct merge *merge, uint64_t key) {
    if (!merge->keys) merge->keys = must(calloc(KEY_SLOTS, sizeof *merge->keys));
    size_t slot = hash_mix(0, key) % KEY_SLOTS;
    while (merge->keys[slot] && merge->keys[slot] != key) slot = (slot + 1) % KEY_SLOTS;
    if (merge->keys[slot]) return false;
    if (merge->key_count++ < KEYS_MAX) merge->keys[slot] = key;
    return true;
}

void merge_add_suppressed(struct merge *merge, const struct finding *finding) {
    merge->suppressed += is_new(merge, key_of(finding, true));
}

static int in_order(const void *left, const void *right) {
    const struct entry *a = *(struct entry *const *)left;
    const struct entry *b = *(struct entry *const *)right;
    if (a->severity != b->severity) return a->severity < b->severity ? -1 : 1;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

void merge_sort(struct merge *merge) {
    if (merge->count) qsort(merge->entries, merge->count, sizeof(struct entry *), in_order);
}

static void drop_last(struct merge *merge) {
    struct entry *entry = merge->entries[--merge->count];
    merge->bytes -= entry->bytes;
    merge->dropped++;
    map_take(&merge->by_key, entry->key);
    map_take(&merge->by_place, entry->place);
    for (struct sighting *next; entry->sightings; entry->sightings = next) {
        next = entry->sightings->next;
        free(entry->sightings->process);
        free(entry->sightings);
    }
    free(entry->line);
    free(entry->process);
    free(entry->ranks.bits);
    free(entry);
}

static struct entry *add_entry(struct merge *merge, uint64_t key, struct arrival arrival) {
    const struct finding *finding = arrival.finding;
    struct entry *entry = must(malloc(sizeof *entry));
    *entry = (struct entry){.key = key,
                            .place = hash_text(HASH_START, arrival.place),
                            .arrival = merge->key_count,
                            .severity = finding->severity};
    if (!merge->entries) merge->entries = must(calloc(BYTES_MAX / ENTRY_BYTES + 2, sizeof(struct entry *)));
    merge->entries[merge->count++] = entry;
    merge->distinct[finding->severity]++;
    map_put(&merge->by_key, key, entry);
    map_put(&merge->by_place, entry->place, entry);
    return entry;
}

static size_t size_of_earliest(const struct entry *entry) {
    return entry->line ? ENTRY_BYTES + strlen(entry->line) + entry->process->bytes : 0;
}

static void keep_if_earliest(struct entry *entry, struct arrival arrival) {
    if (entry->line && arrival.time >= entry->time) return;
    entry->bytes -= size_of_earliest(entry);
    free(entry->line);
    free(entry->process);
    entry->time = arrival.time;
    entry->line = must(strdup(arrival.line));
    entry->process = process_copy(arrival.process);
    entry->bytes += size_of_earliest(entry);
}

static void add_sighting(struct entry *entry, struct arrival arrival) {
    const char *test = origin_test(&arrival.finding->origin);
    uint64_t key = hash_text(hash_text(HASH_START, test), test ? NULL : process_title(arrival.process));
    struct sighting **link = &entry->sightings;
    while (*link && (*link)->key != key) link = &(*link)->next;
    if (*link) return;
    entry->has_more_sightings = entry->sighting_count == SIGHTINGS_MAX;
    if (entry->has_more_sightings) return;
    size_t length = test ? strnlen(test, PATH_MAX) : 0;
    struct sighting *added = *link = must(calloc(1, sizeof *added + length + 1));
    added->key = key;
    added->process = process_copy(arrival.process);
    if (test) memcpy(added->test, test, length);
    entry->sighting_count++;
    entry->bytes += sizeof *added + length + added->process->bytes;
}

void merge_add(struct merge *merge, struct arrival arrival) {
    uint64_t key = key_of(arrival.finding, false);
    struct entry *entry = map_get(&merge->by_key, key);
    if (!entry && !is_new(merge, key)) return;
    if (!entry) entry = add_entry(merge, key, arrival);

    merge->bytes -= entry->bytes;
    keep_if_earliest(entry, arrival);
    add_sighting(entry, arrival);
    entry->is_news |= !arrival.is_shown;
    entry->bytes -= entry->ranks.bytes;
    rank_set_add(&entry->ranks, arrival.finding->origin.rank);
    entry->bytes += entry->ranks.bytes;
    entry->processes += !entry->processes || (!arrival.is_repeat && entry->last_process != arrival.process->key);
    entry->last_process = arrival.process->key;
    merge->bytes += entry->bytes;

    if (merge->bytes <= BYTES_MAX) return;
    merge_sort(merge);
    while (merge->bytes > BYTES_KEPT) drop_last(merge);
}

void merge_add_repeats(struct merge *merge, const char *place, uint64_t repeats) {
    struct entry *entry = map_get(&merge->by_place, hash_text(HASH_START, place));
    if (entry) entry->repeats += repeats;
}

void merge_visit(const struct merge *merge, merge_visitor *visit, void *data) {
    for (size_t i = 0; i < merge->count; i++) {
        const struct entry *entry = merge->entries[i];
        struct scratch_mark mark = scratch_mark();
        json_t *record = must(records_parse(entry->line));
        struct finding finding = finding_read(record);
        finding.origin.program = entry->process->program;
        finding.origin.script = entry->process->script;
        if (finding.origin.host && strcmp(finding.origin.host, path_host()) == 0) finding.origin.host = NULL;
        visit(entry, &finding, data);
        json_decref(record);
        scratch_rewind(mark);
    }
}
