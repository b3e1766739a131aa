/* What a start record says of its process. Each is one block from malloc, but for its record of exec. */
#pragma once

#include <jansson.h>

#include "util/base.h"

struct process {
    struct process *newer, *older; /* among those that have left no summary */
    uint64_t key;
    long pid;
    struct job_ranks *job; /* that expects its rank, or null */
    long rank;
    size_t bytes;
    long execs;                   /* that have begun and not failed; not counted for a rank */
    char *exec_record;            /* the last one, from malloc, or null */
    bool may_owe_dump;            /* it has launched kernels under dumps, and not made sure since that none faulted */
    const char *program, *script; /* these and `cwd` can be null */
    const char *command;          /* its first few hundred bytes */
    const char *cwd;
    char texts[];
};

/* Of any record. */
uint64_t process_key(const json_t *record);

struct process *process_read(const json_t *record);
struct process *process_copy(const struct process *process);

/* As origin_title. */
const char *process_title(const struct process *process);
