#include "checks/kernel/echoes.h"

#include <stdlib.h>

#include "checks/kernel/mistakes.h"
#include "checks/kernel/shadowed.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "util/hash.h"

enum { LAUNCHES_KEPT = 256, KEYS_KEPT = 32, HELD_MAX = 256 };

struct keys {
    size_t count;
    uint64_t items[KEYS_KEPT];
};

struct launch_record {
    uint32_t number;
    bool has_error, has_made_nan, has_nan, has_wrong_barrier, has_lost_shared;
    struct keys findings, overrun_lines, race_places; /* the last has lines and arrays */
};

struct held {
    struct sighting sighting;
    struct point end;
    bool is_ripe;
};

static struct launch_record *records;
static struct held *held;
static _Atomic size_t held_count;
static uint64_t distrusted_until; /* by history_clock */
static const struct kernel *_Atomic last_with_wrong_barrier;

static bool has_key(const struct keys *keys, uint64_t key) {
    for (size_t i = 0; i < min_u64(keys->count, KEYS_KEPT); i++) {
        if (keys->items[i] == key) return true;
    }
    return false;
}

/* Returns whether it is new. */
static bool add_key(struct keys *keys, uint64_t key) {
    if (has_key(keys, key)) return false;
    keys->items[keys->count++ % KEYS_KEPT] = key;
    return true;
}

static struct launch_record *record_of(uint32_t number) {
    static struct launch_record only;
    if (!records) records = calloc(LAUNCHES_KEPT, sizeof *records);
    struct launch_record *record = records ? &records[number % LAUNCHES_KEPT] : &only;
    if (record->number != number) *record = (struct launch_record){.number = number};
    return record;
}

void echoes_note_overrun(uint32_t launch, uint64_t line, bool writes_shared) {
    struct launch_record *record = record_of(launch);
    add_key(&record->overrun_lines, line);
    record->has_error = true;
    record->has_lost_shared |= writes_shared;
}

/* Only one address is known, and the launches that have been made since have the same shadows. */
void echoes_note_stray_write(uintptr_t address) {
    if (!shadowed_try_lock()) return;
    if (shadowed_find(address, address + 1)) {
        coverage_add_gap("a kernel wrote to one through a pointer into another", SOME_OBJECTS);
        shadowed_drop_range(0, UINTPTR_MAX);
        distrusted_until = history_tick();
    }
    shadowed_unlock();
}

static uint64_t own_line(const struct sighting *sighting) { return sighting_line(sighting_own_place(sighting), NULL); }

static uint64_t other_line(const struct sighting *sighting) {
    return sighting_line(sighting_place(sighting->twin, sighting->violation.caller), NULL);
}

static uint64_t own_array(const struct sighting *sighting) {
    const struct access_site *place = sighting_own_place(sighting);
    return hash_text(HASH_START, place ? place->variable : NULL);
}

/* CUB's warps scatter what they drop to one element that nothing reads. */
static bool is_discard(const struct sighting *sighting) {
    const struct access_site *place = sighting_own_place(sighting);
    if (sighting_kind(sighting) != VIOLATION_RACE_WITH_WRITE || sighting_op(sighting) != ACCESS_WRITE || !place)
        return false;
    if (!place->location)
        return glob_matches("?(void )cub::*", sighting->launch.kernel->signature) &&
               place == sighting_place(sighting->twin, sighting->violation.caller);
    return own_line(sighting) == other_line(sighting) && glob_matches("*/cub/*_exchange*.cuh", place->location->file);
}

static bool is_finding(const struct sighting *sighting) {
    struct launch_record *record = record_of(sighting->launch.number);
    enum violation_kind violation = sighting_kind(sighting);
    enum kind kind = mistakes_kind(sighting);
    bool is_in_shared = kind == KIND_SHARED_RACE || violation == VIOLATION_UNWRITTEN_SHARED;
    bool is_echo =
        (is_in_shared || violation == VIOLATION_BARRIERS) && (record->has_wrong_barrier || record->has_lost_shared);
    is_echo |= kind != KIND_BARRIER && has_key(&record->overrun_lines, own_line(sighting));
    is_echo |= kind == KIND_SHARED_RACE && has_key(&record->overrun_lines, other_line(sighting));
    is_echo |= violation == VIOLATION_UNWRITTEN_SHARED && (has_key(&record->race_places, own_line(sighting)) ||
                                                           has_key(&record->race_places, own_array(sighting)));
    is_echo |= violation == VIOLATION_UNWRITTEN && sighting->launch.clock < distrusted_until;
    is_echo |= kind == KIND_NAN &&
               (record->has_error || record->has_nan || (violation == VIOLATION_NAN_RELAYED && !record->has_made_nan));
    if (is_echo || !add_key(&record->findings, mistakes_key(sighting))) return false;
    record->has_error |= kind != KIND_NAN;
    record->has_nan |= kind == KIND_NAN;
    record->has_wrong_barrier |= kind == KIND_BARRIER;
    if (kind == KIND_BARRIER) last_with_wrong_barrier = sighting->launch.kernel;
    return true;
}

static bool hold(const struct sighting *sighting) {
    struct stream *stream = (struct stream *)sighting->launch.stream;
    if (!held) held = malloc(HELD_MAX * sizeof *held);
    if (!held || !stream || held_count == HELD_MAX) return false;
    held[held_count] = (struct held){*sighting, .end = {&stream->history, history_end(&stream->history)}};
    held_count++;
    return true;
}

bool echoes_take(const struct sighting *sighting) {
    struct launch_record *record = record_of(sighting->launch.number);
    enum violation_kind violation = sighting_kind(sighting);

    record->has_made_nan |= violation == VIOLATION_NAN_MADE;
    if (violation == VIOLATION_NAN_MADE || is_discard(sighting)) return false;
    bool is_race = mistakes_kind(sighting) == KIND_SHARED_RACE;
    if (is_race) {
        add_key(&record->race_places, own_line(sighting));
        add_key(&record->race_places, other_line(sighting));
        add_key(&record->race_places, own_array(sighting));
    }
    bool may_be_echo =
        is_race ? settings_check(CHECK_SYNCCHECK)
                : violation == VIOLATION_UNWRITTEN_SHARED && settings_check(CHECK_SYNCCHECK | CHECK_RACECHECK);
    return !(may_be_echo && hold(sighting)) && is_finding(sighting);
}

bool echoes_are_held(void) { return held_count; }

void echoes_ripen(bool takes_all) {
    for (struct held *each = held; held_count && each < held + held_count; each++) {
        if (!takes_all) history_read_progress(each->end.history);
        each->is_ripe = takes_all || point_has_finished(each->end);
    }
}

bool echoes_release(struct sighting *sighting) {
    for (size_t at = 0; at < held_count;) {
        if (!held[at].is_ripe) {
            at++;
            continue;
        }
        *sighting = held[at].sighting;
        memmove(&held[at], &held[at + 1], (--held_count - at) * sizeof *held);
        if (is_finding(sighting)) return true;
    }
    return false;
}

bool echoes_know_barrier(const struct kernel *kernel) { return kernel && kernel == last_with_wrong_barrier; }

static void forget(void) {
    records = NULL;
    held_count = 0;
    last_with_wrong_barrier = NULL;
}

IN_FORKED_CHILD(forget)
