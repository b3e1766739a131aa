/* A record's finding, as report/finding_json.c wrote it in this release or an earlier one. */
#pragma once

#include <jansson.h>

#include "report/finding.h"

/* The result points into the record and into scratch memory. Its origin lacks the program. */
struct finding finding_read(const json_t *record);

/* When it happened, in seconds since 1970. Infinite if the record does not say. */
double finding_read_time(const json_t *record);
