/* What the pytest plug-in tells the wrapper. It does so in files beside that of the records, which are named after it.
 * python/cudacheck/plugin/ is the other side. */
#pragma once

#include "util/map.h"

/* A line for each record that a test has answered for: a letter, and then the record as it was written.
 * A line with JUDGED_PRINTED alone follows when pytest has come to its summary. */
#define PLUGIN_JUDGED ".judged"

/* The results so far, which only the plug-in reads. */
#define PLUGIN_JOURNAL ".journal"

/* It exists while tests remain that a new process would get further with. */
#define PLUGIN_RESTART ".restart"

enum judgement {
    JUDGED_NOT,
    JUDGED_ACCEPTED = 'A', /* the test expects or allows it */
    JUDGED_SHOWN = 'S',    /* pytest has it as a failure or as a warning */
    JUDGED_PRINTED = 'P',
};

struct map plugin_read_judgements(const char *records);
enum judgement plugin_judgement_of(const struct map *judgements, const char *line);

/* Whether to run the program again. Each request counts once. */
bool plugin_wants_restart(const char *records);

void plugin_remove_files(const char *records);
