#include "checks/kernel/echoes.h"

#include <stdlib.h>

#include "checks/kernel/excuses.h"
#include "checks/kernel/mistakes.h"
#include "checks/kernel/out_of_bounds.h"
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
    struct keys findings, overrun_lines;
    struct keys overrun_arrays, race_places; /* the first has those in shared memory, and the second lines and arrays */
};

struct held {
    struct sighting sighting;
    struct point end;
    bool is_ripe, precedes_overruns;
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

static uint64_t array_at(const struct access_site *place) {
    return hash_text(HASH_START, place ? place->variable : NULL);
}

void echoes_note_overrun(const struct verdict *verdict) {
    struct launch_record *record = record_of(verdict->violation->launch);
    bool is_in_shared = verdict->space == SPACE_SHARED;
    add_key(&record->overrun_lines, hash_mix(out_of_bounds_line(verdict), is_in_shared));
    if (is_in_shared) add_key(&record->overrun_arrays, array_at(verdict->site));
    record->has_error = true;
    record->has_lost_shared |= is_in_shared && verdict->site->op != ACCESS_READ;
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
    return sighting_line(sighting_other_place(sighting), NULL);
}

static uint64_t own_array(const struct sighting *sighting) { return array_at(sighting_own_place(sighting)); }

static bool stays_in_bounds(const struct launch_record *record, const struct access_site *place) {
    return place && place->variable && !has_key(&record->overrun_arrays, array_at(place)) &&
           !has_key(&record->overrun_arrays, array_at(NULL));
}

/* A mistake in another shared array that came before the overrun can be its cause, as by giving it its index. */
static bool follows_from_overrun(const struct sighting *sighting, bool is_in_shared, bool precedes_overruns) {
    const struct launch_record *record = record_of(sighting->launch.number);
    bool is_race = mistakes_kind(sighting) == KIND_SHARED_RACE;
    if (is_in_shared && precedes_overruns && stays_in_bounds(record, sighting_own_place(sighting)) &&
        (!is_race || stays_in_bounds(record, sighting_other_place(sighting))))
        return false;
    return (is_in_shared && record->has_lost_shared) ||
           has_key(&record->overrun_lines, hash_mix(own_line(sighting), is_in_shared)) ||
           (is_race && has_key(&record->overrun_lines, hash_mix(other_line(sighting), true)));
}

/* Code that counts on a warp running in step races between all of its lines. The first pair stands for the others, in
 * later launches too. */
static bool repeats_race_in_warp(const struct sighting *sighting) {
    static struct keys arrays, pairs;
    if (!mistakes_is_within_warp(sighting) || has_key(&pairs, mistakes_key(sighting))) return false;
    if (!add_key(&arrays, sighting_key(&sighting->launch, own_array(sighting), KIND_SHARED_RACE))) return true;
    add_key(&pairs, mistakes_key(sighting));
    return false;
}

static bool is_finding(const struct sighting *sighting, bool precedes_overruns) {
    struct launch_record *record = record_of(sighting->launch.number);
    enum violation_kind violation = sighting_kind(sighting);
    enum kind kind = mistakes_kind(sighting);
    bool is_in_shared = kind == KIND_SHARED_RACE || violation == VIOLATION_UNWRITTEN_SHARED;
    bool is_echo = (is_in_shared || violation == VIOLATION_BARRIERS) && record->has_wrong_barrier;
    is_echo |= violation == VIOLATION_BARRIERS && record->has_lost_shared;
    is_echo |= kind != KIND_BARRIER && follows_from_overrun(sighting, is_in_shared, precedes_overruns);
    is_echo |= violation == VIOLATION_UNWRITTEN_SHARED && (has_key(&record->race_places, own_line(sighting)) ||
                                                           has_key(&record->race_places, own_array(sighting)));
    is_echo |= violation == VIOLATION_UNWRITTEN && sighting->launch.clock < distrusted_until;
    is_echo |= kind == KIND_NAN &&
               (record->has_error || record->has_nan || (violation == VIOLATION_NAN_RELAYED && !record->has_made_nan));
    is_echo = is_echo || (kind == KIND_SHARED_RACE && repeats_race_in_warp(sighting));
    if (is_echo || !add_key(&record->findings, mistakes_key(sighting))) return false;
    record->has_error |= kind != KIND_NAN;
    record->has_nan |= kind == KIND_NAN;
    record->has_wrong_barrier |= kind == KIND_BARRIER;
    if (kind == KIND_BARRIER) last_with_wrong_barrier = sighting->launch.kernel;
    return true;
}

static bool hold(const struct sighting *sighting, bool precedes_overruns) {
    struct stream *stream = (struct stream *)sighting->launch.stream;
    if (!held) held = malloc(HELD_MAX * sizeof *held);
    if (!held || !stream || held_count == HELD_MAX) return false;
    held[held_count] = (struct held){*sighting, .end = {&stream->history, history_end(&stream->history)},
                                     .precedes_overruns = precedes_overruns};
    held_count++;
    return true;
}

bool echoes_take(const struct sighting *sighting) {
    struct launch_record *record = record_of(sighting->launch.number);
    enum violation_kind violation = sighting_kind(sighting);

    record->has_made_nan |= violation == VIOLATION_NAN_MADE;
    if (violation == VIOLATION_NAN_MADE || excuses_cover(sighting)) return false;
    bool is_race = mistakes_kind(sighting) == KIND_SHARED_RACE;
    if (is_race) {
        add_key(&record->race_places, own_line(sighting));
        add_key(&record->race_places, other_line(sighting));
        add_key(&record->race_places, own_array(sighting));
    }
    bool may_be_echo =
        is_race ? settings_check(CHECK_SYNCCHECK)
                : violation == VIOLATION_UNWRITTEN_SHARED && settings_check(CHECK_SYNCCHECK | CHECK_RACECHECK);
    bool precedes_overruns = !record->overrun_arrays.count;
    return !(may_be_echo && hold(sighting, precedes_overruns)) && is_finding(sighting, precedes_overruns);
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
        bool precedes_overruns = held[at].precedes_overruns;
        memmove(&held[at], &held[at + 1], (--held_count - at) * sizeof *held);
        if (is_finding(sighting, precedes_overruns)) return true;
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
