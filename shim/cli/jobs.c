#include "cli/jobs.h"

#include "cli/fail.h"
#include "cli/fields.h"
#include "cli/rank_set.h"
#include "report/rank.h"
#include "util/hash.h"
#include "util/text.h"

enum { BYTES_MAX = 16 << 20, JOBS_SHOWN = 3 };

struct job_ranks {
    struct job_ranks *next;
    long world_size;
    long first, end; /* the ranks that are to report */
    struct rank_set present, finished;
};

/* Under `mpirun cudacheck ./app`, each wrapper answers for its own rank alone. */
static bool is_own_rank(const json_t *record) {
    struct rank own = rank_of_process();
    return field_index(record, "rank") == own.rank && field_index(record, "world_size") == own.world_size &&
           (own.job[0] ? field_is(record, "job", own.job) : !field_text(record, "job"));
}

static void add_rank(struct jobs *jobs, struct rank_set *set, long rank) {
    jobs->bytes -= set->bytes;
    rank_set_add(set, rank);
    jobs->bytes += set->bytes;
    if (jobs->bytes > BYTES_MAX)
        fail("the ranks of %zu jobs are too many to follow; merge fewer at a time", jobs->by_key.count);
}

struct job_ranks *jobs_add_start(struct jobs *jobs, const json_t *record) {
    long rank = field_index(record, "rank");
    struct job_ranks expected = {.world_size = field_index(record, "world_size"),
                                 .end = field_index(record, "world_size")};
    if (rank < 0 || expected.world_size < 0 || (jobs->is_one_host && is_own_rank(record))) return NULL;
    if (expected.world_size > RANKS_MAX)
        fail("a job has %ld ranks, but the limit is %d", expected.world_size, RANKS_MAX);
    long local_rank = field_index(record, "local_rank");
    if (jobs->is_one_host && local_rank >= 0 && local_rank <= rank) {
        expected.first = rank - local_rank;
        expected.end = (long)min_u64(expected.first + field_number(record, "local_size"), expected.world_size);
    }

    uint64_t key =
        hash_text(hash_number(hash_number(HASH_START, expected.world_size), expected.first), field_text(record, "job"));
    struct job_ranks *job = map_get(&jobs->by_key, key);
    if (!job) {
        expected.next = jobs->first;
        job = jobs->first = memcpy(must(malloc(sizeof *job)), &expected, sizeof *job);
        map_put(&jobs->by_key, key, job);
        jobs->bytes += sizeof *job + MAP_BYTES_PER_KEY;
    }
    add_rank(jobs, &job->present, rank);
    return job;
}

void jobs_add_summary(struct jobs *jobs, struct job_ranks *job, long rank) { add_rank(jobs, &job->finished, rank); }

bool jobs_have_finished(const struct jobs *jobs) {
    const struct job_ranks *job = jobs->first;
    while (job && job->finished.count == job->present.count) job = job->next;
    return !job;
}

const char *jobs_missing_ranks(const struct jobs *jobs) {
    struct text list = {0};
    size_t incomplete = 0;
    for (const struct job_ranks *job = jobs->first; job; job = job->next) {
        struct rank_set missing = {0};
        for (long rank = job->first; rank < job->end && (incomplete < JOBS_SHOWN || !missing.count); rank++) {
            if (!rank_set_has(&job->present, rank)) rank_set_add(&missing, rank);
        }
        if (missing.count && incomplete++ < JOBS_SHOWN) {
            text_add(&list, "%s%s, of %ld", list.length ? "; " : "", rank_set_text(&missing), job->world_size);
        }
        free(missing.bits);
    }
    if (incomplete > JOBS_SHOWN) text_add(&list, "; and ranks of %zu more jobs", incomplete - JOBS_SHOWN);
    return list.chars;
}
