#include "checks/kernel/repeats.h"

#include <stdlib.h>

#include "checks/kernel/violations.h"
#include "util/hash.h"

enum { KEYS_KEPT = 4096 };

/* The twin without those tests must be compiled too, which is not worth it for a kernel that runs twice. */
enum { LAUNCHES_TESTED = 2 };

struct series {
    uint64_t key, launches;
    struct point first_end;
};

static struct spin_lock guard;
static struct series *kept;
static atomic_bool distrusts_all;

uint64_t repeats_key(const struct twin *twin, const struct launch_shape *shape, void *const *arguments) {
    const struct rewritten *rewritten = &twin->rewritten;
    uint64_t key = hash_mix(hash_mix(0, twin->number), shape->shared_bytes);
    for (size_t axis = 0; axis < 3; axis++) key = hash_mix(key, (uint64_t)shape->grid[axis] << 32 | shape->block[axis]);
    for (size_t i = 0; i < rewritten->race_input_count; i++) {
        const struct argument_bytes *input = &rewritten->race_inputs[i];
        key = hash_bytes(key, (const char *)arguments[input->parameter] + input->offset, input->size);
    }
    return hash_mix(0, key);
}

bool repeats_are_cleared(const struct twin *twin, uint64_t key) {
    spin_lock(&guard, RANK_CHECK_DATA);
    struct series *series = kept ? &kept[key % KEYS_KEPT] : NULL;
    bool is_due = series && series->key == key && ++series->launches > LAUNCHES_TESTED;
    struct point end = is_due ? series->first_end : (struct point){0};
    spin_unlock(&guard, RANK_CHECK_DATA);
    if (!point_has_finished(end)) history_read_progress(end.history);
    return is_due && point_has_finished(end) && violations_are_read() && !twin->is_distrusted && !distrusts_all;
}

void repeats_note_tested(uint64_t key, struct stream *stream) {
    spin_lock(&guard, RANK_CHECK_DATA);
    if (!kept) kept = calloc(KEYS_KEPT, sizeof *kept);
    if (kept && kept[key % KEYS_KEPT].key != key)
        kept[key % KEYS_KEPT] = (struct series){key, 1, {&stream->history, history_end(&stream->history)}};
    spin_unlock(&guard, RANK_CHECK_DATA);
}

void repeats_distrust(struct twin *twin) { *(twin ? &twin->is_distrusted : &distrusts_all) = true; }

static void forget(void) {
    kept = NULL;
    guard = (struct spin_lock){0};
}

IN_FORKED_CHILD(forget)
