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

/* The same, and gives the finding that id. */
struct identity identity_assign(struct finding *finding);

/* The same for all findings of a job that are one: those with the same id and lines. Call it once the id is set. */
uint64_t identity_place(const struct finding *finding);

/* That, as a report has it, in scratch memory. */
const char *identity_place_text(uint64_t place);

/* Whether the text, as a saved report has it, has the form of an id. */
static inline bool identity_is_id(const char *text) { return strspn(text, "0123456789abcdef") == FINDING_ID_SIZE - 1; }
