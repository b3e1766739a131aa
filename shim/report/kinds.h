/* The kinds of finding and their causes, as docs/findings.md lists them. A test compares the two. */
#pragma once

#include "util/base.h"

/* Each is null past the last. */
const char *kinds_name(size_t index);
const char *kinds_cause(size_t index);

/* A short sentence, or null for a kind that this release does not know. */
const char *kinds_meaning(const char *kind);
