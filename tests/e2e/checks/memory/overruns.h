/* What the tests of red zones and of guards have in common. */
#pragma once

#include "../../run.h"

#define ZONES "CUDACHECK_CHECKS=redzones checked $T/static-13 "
#define GUARDS "CUDACHECK_CHECKS=guards checked $T/static-13 "
#define MIDDLE "stores_in_the_middle_block"

static inline void assert_blames_store(json_t *error, const char *kind, const char *mark) {
    ASSERT_AT(error, "kind", kind);
    ASSERT_AT(error, "certain", "true");
    assert_points_at(error, "launches.0.stack", mark);
}
