/* A finding as a record of the report. Call it inside lock_run. */
#pragma once

#include <jansson.h>

#include "report/finding.h"

json_t *finding_json(const struct finding *finding);
