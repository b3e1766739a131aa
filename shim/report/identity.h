/* What makes two findings the same. */
#pragma once

#include "report/finding.h"

struct identity {
    uint64_t id;      /* of names alone. Suppression files hold it, so what goes into it never changes. */
    uint64_t lines;   /* tells apart the places that share an id, by their files' names and their lines */
    uint64_t paths;   /* and by their folders */
    size_t functions; /* how many of the user's went into the id */
    struct frame innermost;
    const char *previous;
};

struct identity identity_of(const struct finding *finding);

/* Whether the text, as a saved report has it, has the form of an id. */
static inline bool identity_is_id(const char *text) { return strspn(text, "0123456789abcdef") == FINDING_ID_SIZE - 1; }
