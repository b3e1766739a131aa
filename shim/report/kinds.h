/* The kinds of finding and their causes, from checks.def. A finding holds their names, since a report can have those of
 * a later release. */
#pragma once

#include "util/base.h"

enum kind {
#define KIND(id, name, meaning) KIND_##id,
#include "checks.def"
    KIND_COUNT
};

enum cause {
#define CAUSE(id, name) CAUSE_##id,
#include "checks.def"
    CAUSE_NONE
};

/* Of an enum kind and an enum cause. Each is null past the last. */
const char *kinds_name(size_t kind);
const char *kinds_cause(size_t cause);

/* A short sentence, or null for a kind that this release does not know. */
const char *kinds_meaning(const char *name);

/* Whether it is a LAUNCH_KIND. */
bool kinds_blame_launches(const char *name);
