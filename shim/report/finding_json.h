/* A finding as a record of the report; cli/finding_read.c reads it back. Call it inside lock_run. */
#pragma once

#include <jansson.h>

#include "report/finding.h"

json_t *finding_json(const struct finding *finding, const char *type);
