/* What the records of a whole job add up to. */
#pragma once

#include <jansson.h>

#include "core/base.h"

struct tally {
    json_t *findings;   /* for each place in the source: {id, severity, text, processes} */
    json_t *counts;     /* for each id: how often it happened, in the processes that left a summary */
    json_t *gaps;       /* for each reason: an object whose keys are what went unchecked */
    json_t *layers;     /* its keys */
    json_t *checks;     /* for each of CHECKS: in how many processes it was on */
    json_t *running;    /* for each process that has started and left no summary: its name */
    json_t *unfinished; /* the same, once the file has been read */
    uint64_t processes, calls, launches, errors, warnings;
    bool is_incomplete; /* a record is damaged, or a process could not write one */
    bool has_context, any_strict, all_strict;
};

/* Exits if the file cannot be read. */
struct tally tally_read(const char *path);
