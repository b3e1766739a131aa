/* Reads JSON Lines as a stream. Each function exits on input that it cannot use. */
#pragma once

#include <jansson.h>

#include "cli/flags.h"
#include "cli/name_list.h"

enum { RECORDS_LINE_LONGEST = 8 << 20 };

/* Scratch memory is rewound after each call. */
typedef void records_taker(json_t *record, const char *line, void *data);

/* Null if the line is not JSON. */
json_t *records_parse(const char *line);

/* The wrapper's own file. Returns what a process could not write, as a reason for the run to fail, or null. */
const char *records_read_collected(const char *path, records_taker *take, void *data);

/* The request's files and folders. Those that hold no record are added to `empty`. Returns the signal that stopped the
 * reading, or 0. */
int records_read_saved(const struct request *request, records_taker *take, void *data, struct name_list *empty);

/* Whether it is a regular file that starts as our reports do. */
bool records_look_like_report(const char *path);
