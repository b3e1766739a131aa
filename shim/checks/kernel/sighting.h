/* What all findings that are made inside a kernel have in common. */
#pragma once

#include "checks/kernel/checked_launch.h"
#include "diagnose/explanation.h"
#include "diagnose/failure.h"

/* A violation, with the launch that it came from. */
struct sighting {
    struct violation violation;
    const struct twin *twin;
    struct checked_launch launch;
    const struct gpu *gpu;
};

static inline enum violation_kind sighting_kind(const struct sighting *sighting) {
    return sighting->violation.site >> SITE_KIND;
}

/* That of one that is not about bounds. */
static inline enum access_op sighting_op(const struct sighting *sighting) {
    return (enum access_op)min_u64(sighting->violation.site % (1U << SITE_KIND) >> SITE_OP, ACCESS_ATOMIC);
}

/* Null for 0, or for a number that the twin does not have. */
const struct access_site *sighting_place(const struct twin *twin, uint32_t number);

/* The own place of one that is not about bounds. */
static inline const struct access_site *sighting_own_place(const struct sighting *sighting) {
    return sighting_place(sighting->twin, sighting->violation.site % (1U << SITE_OP));
}

/* That of the other thread in a race. */
static inline const struct access_site *sighting_other_place(const struct sighting *sighting) {
    return sighting_place(sighting->twin, sighting->violation.caller);
}

/* A hash of the user's line at a site, or else at its caller. Either can be null. */
uint64_t sighting_line(const struct access_site *site, const struct access_site *caller);

/* For findings_repeat: that of a finding with these lines, from the launch's place in the program. */
uint64_t sighting_key(const struct checked_launch *launch, uint64_t lines, enum kind kind);

struct kernel_threads sighting_threads(const struct violation *violation);

const struct access_words { const char *name, *noun, *verb; } * sighting_words(enum access_op op);

/* Call the rest inside lock_run. `deed` follows the kernel's name in the message. */
struct finding sighting_finding(const struct checked_launch *launch, const struct failure *noticed, enum kind kind,
                                const char *deed);

/* A variable as the source names it. */
const char *sighting_variable_name(const char *symbol);

/* Adds the advice on lines to its hint, if it has none. */
void sighting_add(struct finding *finding, bool has_line, uint64_t key);
