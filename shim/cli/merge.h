/* The findings of a job: one entry for each place in the source, however many processes met it. Zeroed, it is empty.
 * Memory is bounded. Past the bound, the entries that come last in the order are dropped, and only counted. */
#pragma once

#include "cli/process.h"
#include "cli/rank_set.h"
#include "report/finding.h"
#include "util/map.h"

/* A test in which an entry was seen, or a program, outside any test. */
struct sighting {
    struct sighting *next;
    uint64_t key;
    struct process *process;
    char test[]; /* can be empty */
};

static inline const char *sighting_name(const struct sighting *sighting) {
    return sighting->test[0] ? sighting->test : process_title(sighting->process);
}

struct entry {
    uint64_t key, place, arrival;
    enum severity severity;
    double time; /* these three are of its earliest record */
    char *line;
    struct process *process;
    struct rank_set ranks;
    uint64_t processes, last_process;
    uint64_t repeats; /* after each process's first time */
    struct sighting *sightings;
    size_t sighting_count;
    bool has_more_sightings;
    bool is_news; /* not all of its records are shown already */
    size_t bytes;
};

struct merge {
    struct entry **entries;
    size_t count;
    uint64_t distinct[SEVERITY_COUNT], suppressed, dropped;
    struct map by_key, by_place;
    uint64_t *keys; /* a hash table of all that were seen, the dropped too */
    size_t key_count, bytes;
};

struct arrival {
    const struct finding *finding;
    const struct process *process;
    const char *line;
    const char *place; /* as its process names it, or null */
    double time;
    bool is_repeat; /* its process has reported the place before */
    bool is_shown;  /* by pytest */
};

void merge_add(struct merge *merge, struct arrival arrival);
void merge_add_suppressed(struct merge *merge, const struct finding *finding);

/* From a process's summary. */
void merge_add_repeats(struct merge *merge, const char *place, uint64_t repeats);

/* Errors, then warnings, then notes; of each, the earliest first. */
void merge_sort(struct merge *merge);

/* Scratch memory is rewound after each visit. */
typedef void merge_visitor(const struct entry *entry, const struct finding *finding, void *data);
void merge_visit(const struct merge *merge, merge_visitor *visit, void *data);
