/* The check `advice`. */
#include "../../run.h"

Test(advice, only_a_sizeable_asynchronous_copy_to_pageable_memory_gets_it) {
    json_t *warning = only_warning(run("CUDACHECK_CHECKS=advice checked $T/static-13 copies_asynchronously"));
    ASSERT_AT(warning, "cause", "pageable-copy");
    assert_points_at(warning, "stack", "pageable");
}
