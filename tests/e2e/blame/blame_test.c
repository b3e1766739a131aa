/* Naming the kernel without waiting, on the fake driver. tests/gpu has the same on a real one. */
#include <stdlib.h>

#include "../run.h"

#define PROGRESS "checked $T/static-13 "
#define MARKS "CUDACHECK_BLAME=marks " PROGRESS
#define HISTORY "CUDACHECK_BLAME=history " PROGRESS

Test(blame, the_launch_is_named_and_the_call_that_noticed) {
    EACH(mode, PROGRESS, MARKS) {
        struct run r = run("%s fault", *mode);
        assert_blames_scatter(r, "fault");
        assert_points_at(only_error(r), "stack", "fault_noticed");
        ASSERT_HAS(r.err, "first seen 1 launch later, by cudaDeviceSynchronize at fault (");
        ASSERT_AT(r.summary, "launch_count", "502");
    }
}

Test(blame, only_what_may_have_been_running_is_a_suspect) {
    EACH(scenario, "two_sites", "ordered_by_an_event", "held_back_by_the_fault", "on_two_gpus", "handle_reused",
         "after_many_streams", "after_a_copy_that_does_not_wait", "graph_node_changed") {
        EACH(mode, PROGRESS, MARKS) assert_blames_scatter(run("%s %s", *mode, *scenario), *scenario);
    }
    EACH(scenario, "after_idle_streams", "beside_a_short_kernel") {
        assert_blames_scatter(run(PROGRESS "%s", *scenario), *scenario);
    }
}

Test(blame, a_launch_that_blocks_is_blamed_for_what_it_returns) {
    assert_blames_scatter(run("CUDA_LAUNCH_BLOCKING=1 " PROGRESS "fault"), "fault");
}

Test(blame, the_gpu_is_that_of_the_launch) { ASSERT_AT(only_error(run(PROGRESS "on_two_gpus")), "gpu.index", "1"); }

Test(blame, arguments_are_as_they_were_at_the_launch) {
    struct run r = run(PROGRESS "with_arguments");
    ASSERT_AT(only_error(r), "launches.0.args", "[\"0x1234\",-3,0.5,1,\"{...}\",17179869184]");
    ASSERT_HAS(r.err, "with arguments (0x1234, -3, 0.5, 1, {...}, 17179869184)");
}

Test(blame, to_marks_equal_launches_in_a_row_are_one_suspect) {
    struct run r = run(MARKS "in_a_loop");
    assert_blames_scatter(r, "in_a_loop");
    ASSERT_AT(only_error(r), "launches.0.times", "5");
    ASSERT_HAS(r.err, "one of 5 equal launches");
}

Test(blame, launches_with_other_arguments_are_told_apart) {
    json_t *error = only_error(run(PROGRESS "in_a_loop_with_arguments"));
    ASSERT_AT(error, "launches.0.args", "[2]");
    ASSERT_AT(error, "launches.0.times", "none");
    ASSERT_AT(error, "launches_later", "2");
    error = only_error(run(MARKS "in_a_loop_with_arguments"));
    ASSERT_AT(error, "launches.0.args", "[2]");
    ASSERT_AT(error, "launches.0.times", "3");
    ASSERT_HAS(at(only_error(run(HISTORY "in_a_loop_with_arguments")), "hint"), "which of them");
}

Test(blame, a_launch_beside_one_that_is_blocked_is_not_lost) {
    json_t *error = only_error(run(PROGRESS "beside_a_blocked_launch"));
    ASSERT_HAS(at(error, "launches"), SCATTER);
    ASSERT_AT(error, "certain", "false");
    ASSERT_AT(error, "history_overflowed", "none");
}

Test(blame, each_busy_stream_has_one_suspect) {
    struct run r = run(PROGRESS "beside_a_busy_stream");
    ASSERT_AT(only_error(r), "certain", "false");
    assert_points_at(only_error(r), "launches.0.stack", "beside_a_busy_stream");
    ASSERT_AT(only_error(r), "launches.1.kernel", "polls_flag");
    ASSERT_AT(only_error(r), "launches.2", "none");
    ASSERT_HAS(at(only_error(r), "hint"), "CUDACHECK_SYNC=1");
}

Test(blame, no_kernel_is_blamed_for_a_memset) {
    json_t *error = only_error(run(PROGRESS "faulting_set"));
    ASSERT_AT(error, "launches", "none");
    ASSERT_HAS(at(error, "hint"), "a copy, a memset");
}

Test(blame, history_lists_what_has_not_finished_with_the_rare_first) {
    struct run r = run(HISTORY "fault");
    ASSERT_AT(only_error(r), "certain", "false");
    ASSERT_AT(only_error(r), "launches.2.times", "500");
    ASSERT_AT(only_error(r), "launches_omitted", "499");
    assert_points_at(only_error(r), "launches.1.stack", "fault");
    ASSERT_AT(r.records, "0.options.BLAME", "history");
}

Test(blame, history_learns_from_waits_and_events) {
    assert_blames_scatter(run(HISTORY "ordered_by_an_event"), "ordered_by_an_event");
}

Test(blame, an_overflow_is_said_and_is_never_certain) {
    EACH(mode, PROGRESS, MARKS, HISTORY) {
        struct run r = run("%s long_after", *mode);
        ASSERT_AT(only_error(r), "history_overflowed", "true");
        cr_assert_str_neq(at(only_error(r), "certain"), "true");
        ASSERT_HAS(r.err, "the history overflowed");
    }
}

Test(blame, the_kernels_of_a_graph_are_suspects_together) {
    struct run r = run(PROGRESS "graph_of_four");
    ASSERT_AT(only_error(r), "certain", "false");
    ASSERT_AT(only_error(r), "launches_omitted", "1");
    ASSERT_TIMES(r.err, "suspect: ", 3);
    assert_blames_scatter(run(PROGRESS "graph_of_one"), "captured");
}

Test(blame, a_graph_from_two_lines_is_two_suspects) {
    assert_points_at(only_error(run(PROGRESS "graph_from_two_lines")), "launches.0.graph_stack",
                     "graph_from_two_lines");
    ASSERT_AT(only_error(run(HISTORY "graph_from_two_lines")), "certain", "false");
}

Test(blame, a_graph_is_blamed_as_it_was_launched) {
    assert_blames_scatter(run(PROGRESS "graph_changed_after_launch"), "added_by_hand");
}

Test(blame, memory_is_bounded, .disabled = SANITIZED) {
    EACH(mode, PROGRESS, MARKS, HISTORY) {
        char *rest;
        long early = strtol(run("%s memory_in_use", *mode).out, &rest, 10);
        long late = strtol(rest, NULL, 10);
        cr_assert(late > 0 && late < 16000 && late - early < 500, "%ld KB, then %ld KB", early, late);
    }
}
