/* What a finding says, and when there is one. */
#include <stdlib.h>

#include "../run.h"

Test(findings, a_healthy_program_gets_a_start_and_a_summary_and_no_text) {
    struct run r = run("RANK=3 WORLD_SIZE=8 checked $T/shared-13 healthy");
    ASSERT_SILENT(r);
    cr_assert_eq(json_array_size(r.records), 2);
    ASSERT_AT(r.records, "0.type", "start");
    ASSERT_AT(r.records, "0.schema", "1");
    ASSERT_AT(r.records, "0.command.1", "healthy");
    ASSERT_AT(r.records, "0.world_size", "8");
    ASSERT_AT(r.records, "0.options.SYNC", "false");
    ASSERT_AT(r.summary, "rank", "3");
    ASSERT_AT(r.summary, "calls", "2");
    ASSERT_AT(r.summary, "contexts", "1");
    ASSERT_AT(r.summary, "errors", "0");
}

Test(findings, repeats_are_counted) {
    const char *const cases[][2] = {{"repeated", "1000"}, {"threads", "8000"}};
    for (size_t i = 0; i < 2; i++) {
        struct run r = run("checked $T/static-13 %s", cases[i][0]);
        ASSERT_AT(json_object_get(r.summary, "counts"), at(only_error(r), "id"), cases[i][1]);
        ASSERT_TIMES(r.err, "cudacheck: error:", 1);
    }
}

static long recursion_count(struct run r, size_t index) {
    json_t *error = json_array_get(r.errors, index);
    assert_points_at(error, "stack", "descend");
    return json_integer_value(json_object_get(json_object_get(r.summary, "counts"), at(error, "id")));
}

Test(findings, recursion_is_one_place_within_the_depth_that_is_read) {
    const char *id = at(only_error(run("DEPTH=0 checked $T/static-13 recursion")), "id");
    EACH(depth, "1", "2", "50") {
        struct run r = run("DEPTH=%s checked $T/static-13 recursion", *depth);
        ASSERT_AT(only_error(r), "id", id);
        cr_assert_eq(recursion_count(r, 0), strtol(*depth, NULL, 10) + 1);
    }
}

/* A place is three functions, and a stack that is cut off loses first one of the two outer ones and then both. */
Test(findings, deeper_recursion_is_three_places_however_deep) {
    EACH(depth, "100", "5000") {
        struct run r = run("DEPTH=%s checked $T/static-13 recursion", *depth);
        cr_assert_eq(json_array_size(r.errors), 3, "%s", r.err);
        cr_assert_gt(recursion_count(r, 0), 50);
        cr_assert_eq(recursion_count(r, 0) + recursion_count(r, 1) + recursion_count(r, 2),
                     strtol(*depth, NULL, 10) + 1);
    }
}

Test(findings, two_lines_are_two_findings_with_one_id) {
    struct run r = run("checked $T/static-13 two_lines");
    ASSERT_AT(r.summary, "errors", "2");
    ASSERT_AT(r.errors, "1.id", at(r.errors, "0.id"));
    ASSERT_AT(json_object_get(r.summary, "counts"), at(r.errors, "0.id"), "2");
}

Test(findings, without_lines_it_gives_what_it_has_and_says_once_how_to_get_them) {
    struct run named = run("checked $T/no-lines two_lines");
    ASSERT_TIMES(named.err, "at two_lines (no-lines+0x", 2);
    ASSERT_TIMES(named.err, "compile with -g", 1);
    ASSERT_HAS(run("checked $T/stripped bad_free").err, "at stripped+0x");
}

Test(findings, names_from_outside_stay_text) {
    struct run r = run("name=$'a\\e[2J\\n\\xff\"b'; cp $T/no-lines \"$name\"; checked \"./$name\" bad_free");
    ASSERT_HAS(r.err, "(a\\x1b[2J\\x0a\\xff\"b)");
    cr_assert_null(strchr(r.err, '\033'));
    ASSERT_AT(r.records, "0.command.0", "./a\033[2J\n\\xff\"b");
}
