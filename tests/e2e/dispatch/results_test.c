/* What a call returned: the program gets it unchanged, and it is a new finding, an echo or nothing. */
#include "../run.h"

Test(results, the_program_sees_the_same_codes_and_errno) {
    EACH(scenario, "bad_free", "keeps_errno", "fault", "broken_capture", "needs_the_host", "forks") {
        cr_assert_str_eq(run("checked $T/static-13 %s", *scenario).out, run("$T/static-13 %s", *scenario).out);
    }
}

Test(results, the_end_of_a_broken_capture_is_an_echo) {
    struct run r = run("checked $T/static-13 broken_capture");
    cr_assert_str_eq(r.out, "900\n901\n901\n");
    assert_points_at(only_error(r), "stack", "broken_capture");
}

Test(results, a_fault_after_a_reset_is_a_new_one) {
    ASSERT_AT(run("checked $T/static-13 two_faults").summary, "errors", "2");
}

Test(results, a_frame_that_does_not_come_is_no_fault_and_hides_none) {
    struct run r = run("checked $T/static-13 waits_for_frames");
    cr_assert_str_eq(r.out, "702\n702\n702\n702\n");
    ASSERT_SILENT(r);
    EACH(code, "700", "702") {
        r = run("FAULT=%s checked $T/static-13 waits_for_frames", *code);
        assert_blames_scatter(r, "after_frames");
        ASSERT_AT(only_error(r), "error.code", *code);
    }
}
