/* Pieces that other streams, processes or devices use beside our queued fills and scans. */
#include "pools.h"

static void assert_loses_nothing(const char *pool, const char *scenario, const char *variables) {
    struct run r = in_pool(pool, scenario, variables);
    assert_clean(r);
    cr_assert(*r.out && strspn(r.out, "0\n") == strlen(r.out), "%s %s: %s", variables, scenario, r.out);
}

Test(crossings, another_streams_writes_are_neither_lost_nor_reported) {
    EACH(pool, DECLARED, PYTORCH, XLA) {
        EACH(how, "", "FLUSHED=1") {
            struct run r = in_pool(*pool, "writes_a_piece_from_another_stream", *how);
            assert_clean(r);
            cr_assert_str_eq(r.out, "4000\n4000\n");
        }
    }
}

Test(crossings, no_kernel_of_ours_that_is_held_up_harms_what_others_write) {
    EACH(how, "CUDACHECK_CHECKS=redzones", "", "CUDACHECK_BLAME=history") {
        EACH(scenario, "crosses_to_a_new_piece", "crosses_over_an_unused_piece", "crosses_from_a_running_kernel",
             "crosses_from_another_process", "unmaps_behind_a_queued_scan", "declares_room_that_is_taken",
             "crosses_over_a_piece_that_was_never_freed") {
            assert_loses_nothing(DECLARED, *scenario, *how);
        }
    }
    cr_assert_str_eq(in_pool(PYTORCH, "crosses_over_an_unused_piece", "").out, "0\n0\n");
    cr_assert_str_eq(in_pool(DECLARED, "crosses_over_an_unused_piece", "HANDS_OVER=1").out, "0\n0\n");
    ASSERT_HAS(at(in_pool(DECLARED, "crosses_to_a_new_piece", "").summary, "coverage"), "called off");
}

Test(crossings, nothing_is_lost_of_a_piece_that_no_call_names) {
    EACH(way, "WAY=0", "WAY=1", "WAY=2", "WAY=0 CUDACHECK_CHECKS=redzones")
    assert_loses_nothing(PYTORCH, "crosses_indirectly_over_an_unused_piece", *way);
    assert_loses_nothing(XLA, "crosses_over_a_piece_that_another_stream_adopted", "");
    assert_loses_nothing(PYTORCH, "crosses_from_a_running_kernel", "ON_NEW_STREAM=1");
}

Test(crossings, a_late_scan_does_not_take_a_later_pieces_data_for_an_overrun) {
    EACH(scenario, "crosses_back_through_a_table", "crosses_from_another_process_into_old_zones",
         "passes_a_launch_that_blocks") {
        struct run r = in_pool(PYTORCH, *scenario, "");
        assert_clean(r);
        cr_assert_str_eq(r.out, "0\n");
        ASSERT_HAS(at(r.summary, "coverage"), "become part of later pieces");
    }
}

Test(crossings, a_fresh_segment_is_filled_before_the_zones_in_it) {
    assert_loses_nothing(DECLARED, "waits_before_a_segment_is_used", "");
}

Test(crossings, an_overrun_is_found_beside_a_stream_that_does_not_wait) {
    assert_clean(in_pool(PYTORCH, "overruns_beside_another_stream", ""));
    ASSERT_AT(only_error(in_pool(PYTORCH, "overruns_beside_another_stream", "EXCESS=4")), "bytes", "4");
}

Test(crossings, pieces_are_left_alone_once_blind_waits_have_cost_too_much) {
    struct run r = in_pool(PYTORCH, "crosses_again_and_again", "CUDACHECK_BLAME=history IS_BUSY=1");
    assert_clean(r);
    ASSERT_HAS(at(r.summary, "coverage"), "too slow");
    EACH(how, "CUDACHECK_BLAME=history", "IS_BUSY=1")
    ASSERT_TIMES(at(in_pool(PYTORCH, "crosses_again_and_again", *how).summary, "coverage"), "too slow", 0);
}

Test(crossings, a_library_that_writes_unseen_ends_the_fills_that_were_put_off) {
    const char *form =
        "%s; FAKE_MEBIBYTES=128 CUDACHECK_CHECKS=redzones,uninit checked $T/static-13 "
        "crosses_from_a_library_that_is_loaded_late";
    cr_assert_str_eq(run(form, "cp $T/other_preload.so libnvoptix.so.1").out, "0\n0\n");
    cr_assert_str_eq(run(form, "rm -f libnvoptix.so.1").out, "4000\n4000\n");
}

Test(crossings, a_piece_is_also_scanned_on_the_other_stream_that_was_given_it) {
    assert_clean(in_pool(DECLARED, "overruns_on_a_stream_that_waits", "LAST=999"));
    json_t *error = only_error(in_pool(DECLARED, "overruns_on_a_stream_that_waits", "LAST=1003"));
    assert_points_at(error, "launches.0.stack", "overruns_on_a_stream_that_waits");
    ASSERT_HAS(at(error, "related.0.stack.0"), "pool_get");
}

Test(crossings, random_programs_without_races_lose_nothing_and_get_no_finding) {
    for (int seed = 1; seed <= 4; seed++) {
        EACH(how, "", "CUDACHECK_CHECKS=redzones", "IS_SHARED=1") {
            char variables[64];
            snprintf(variables, sizeof variables, "SEED=%d %s", seed, *how);
            EACH(pool, DECLARED, PYTORCH, XLA) assert_loses_nothing(*pool, "crosses_at_random", variables);
        }
    }
}
