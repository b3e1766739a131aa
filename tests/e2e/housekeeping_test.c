/* The checks `uninit`, `leaks` and `advice`. */
#include "run.h"

#define LEAKS "CUDACHECK_CHECKS=leaks checked "

static json_t *only_warning(struct run r) {
    ASSERT_AT(r.summary, "warnings", "1");
    size_t i;
    json_t *record = NULL;
    json_array_foreach(r.records, i, record) {
        if (strcmp(at(record, "severity"), "warning") == 0) break;
    }
    return record;
}

Test(uninit, a_copy_of_unwritten_bytes_is_reported_with_their_count) {
    EACH(checks, "uninit", "standard", "uninit,guards") {
        const char *command = "CUDACHECK_CHECKS=%s checked $T/static-13 %s";
        json_t *warning = only_warning(run(command, *checks, "copies_unwritten_bytes"));
        ASSERT_AT(warning, "kind", "uninitialized");
        ASSERT_AT(warning, "bytes", "3000");
        assert_points_at(warning, "stack", "copies_unwritten_bytes");
        assert_points_at(warning, "related.0.stack", "new_block");

        warning = only_warning(run(command, *checks, "queues_a_copy_of_unwritten_bytes"));
        ASSERT_AT(warning, "bytes", "100");
        assert_points_at(warning, "stack", "queues_a_copy_of_unwritten_bytes");
    }
}

Test(leaks, a_site_is_one_warning_and_what_a_destructor_frees_is_none) {
    for (int resets = 0; resets < 2; resets++) {
        json_t *warning = only_warning(run("RESET=%d " LEAKS "$T/static-13 leaks", resets));
        ASSERT_AT(warning, "bytes", "40000");
        ASSERT_AT(warning, "blocks", "10");
        ASSERT_HAS(at(warning, "message"), resets ? "live at cudaDeviceReset" : "live at exit");
        assert_points_at(warning, "stack", "leaks");
    }
    struct run wrapped = run("cudacheck --checks=' Leaks , ADVICE' $T/static-13 leaks");
    ASSERT_STATUS(wrapped, 0);
    ASSERT_HAS(wrapped.err, "memory checks: leaks, advice");
}

Test(leaks, where_they_cannot_be_judged_the_summary_says_so) {
    EACH(command, "FAULT=1 " LEAKS "$T/static-13", "QUIT=1 " LEAKS "$T/static-13", LEAKS "$T/stripped") {
        struct run r = run("%s leaks", *command);
        ASSERT_AT(r.summary, "warnings", "0");
        ASSERT_HAS(at(r.summary, "coverage"), "\"leaks");
    }
}

Test(pools, their_blocks_are_no_leaks_and_the_summary_says_what_they_hide) {
    const char *command = "CUDACHECK_CHECKS=standard checked $T/plugin_host leaks $T/libc10_cuda.so";
    struct run r = run("%s", command);
    ASSERT_AT(r.summary, "warnings", "0");
    ASSERT_HAS(at(r.summary, "coverage"), "inside the memory pool of libc10_cuda.so");
    ASSERT_TIMES(at(run("CUDACHECK_NO_POOLS=1 %s", command).summary, "coverage"), "memory pool", 0);
}

Test(advice, only_a_sizeable_asynchronous_copy_to_pageable_memory_gets_it) {
    json_t *warning = only_warning(run("CUDACHECK_CHECKS=advice checked $T/static-13 copies_asynchronously"));
    ASSERT_AT(warning, "cause", "pageable-copy");
    assert_points_at(warning, "stack", "pageable");
}
