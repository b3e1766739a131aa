/* Why something failed, what to do about it, and the other places in the story. Zeroed, it says nothing. */
#pragma once

#include "diagnose/pointer.h"
#include "report/finding.h"

enum { POINTERS_DESCRIBED = 6, PLACES_RELATED = 3 };

struct explanation {
    const char *cause;      /* null where none of the causes in docs/findings.md applies */
    const char *likelihood; /* null if it is sure, else "likely" or "possible" */
    char why[768];
    char hint[512];

    size_t pointer_count, place_count;
    struct named_pointer {
        char name[48];
        struct pointer pointer;
    } pointers[POINTERS_DESCRIBED];
    struct related_site {
        const char *role;
        char lead[96];
        struct site site;
        uint64_t bytes;
    } places[PLACES_RELATED];
};

void explain_as(struct explanation *explanation, enum cause cause, const char *why, ...) PRINTF_LIKE(3, 4);

/* Returns true, so that an explainer can end with it. */
bool explain_hint(struct explanation *explanation, const char *hint, ...) PRINTF_LIKE(2, 3);

/* Has the pointer described, unless it is null or unknown, or its name already is. */
void explain_pointer(struct explanation *explanation, const char *name, const struct pointer *pointer);

/* The same for any value that may be a pointer: it counts if it lies in an allocation, live or freed. A piece of a pool
 * is the one of that time of history_clock. */
void explain_address(struct explanation *explanation, const char *name, uintptr_t address, uint64_t clock);

/* `lead` comes before "at" and the stack. `bytes` is what the place holds, or 0. */
void explain_place(struct explanation *explanation, const char *role, struct site site, const char *lead,
                   uint64_t bytes);

/* The finding then points into the explanation. Call it inside lock_run. */
void explanation_attach(const struct explanation *explanation, struct finding *finding);
