/* Threads, forks and odd places: the program runs on, and its findings stay right. */
#include "../run.h"

#define EACH_MODE(mode) EACH(mode, "", "CUDACHECK_SYNC=1", "CUDACHECK_CHECKS=standard", "CUDACHECK_KERNEL_TIMEOUT=60")
#define STRESS "FAKE_MEBIBYTES=256 checked $T/stress "

Test(stress, threads_on_small_stacks_launch_allocate_free_and_fail_at_once) {
    EACH_MODE(mode) {
        struct run r = run("%s " STRESS "storm", *mode);
        cr_assert_str_eq(r.out, "0\n");
        assert_points_at(only_error(r), "stack", "in_a_storm");
        ASSERT_AT(json_object_get(r.summary, "counts"), at(only_error(r), "id"), "1280");
        ASSERT_AT(r.summary, "launch_count", "2560");
        ASSERT_AT(r.summary, "warnings", "0");
    }
}

Test(stress, a_fault_among_those_threads_is_one_finding) {
    EACH_MODE(mode) {
        struct run r = run("%s " STRESS "faults_in_a_storm", *mode);
        cr_assert_str_eq(r.out, "700\n");
        cr_assert_eq(json_array_size(r.errors), 2, "%s", r.err);
        ASSERT_HAS(at(r.errors, "1.launches"), SCATTER);
    }
}

/* The sanitizers of gcc 12 do not lock their allocator across a fork, so a child that allocates can hang in it. */
enum { CHILDREN_CAN_ALLOCATE = !SANITIZED };

Test(stress, children_of_a_fork_among_those_threads_run) {
    EACH_MODE(mode) {
        struct run r = run("%s CHILDREN_CALL=%d " STRESS "forks_in_a_storm", *mode, CHILDREN_CAN_ALLOCATE);
        cr_assert_str_eq(r.out, "0\n0\n");
        ASSERT_TIMES(r.err, "[forked]", CHILDREN_CAN_ALLOCATE ? 10 : 0);
    }
    cr_assert_str_eq(run(STRESS "forks_beside_lookups").out, "0\n");
}

Test(stress, a_fork_goes_on_while_another_librarys_handler_waits_for_a_failing_call) {
    struct run r = run("checked $T/locks_at_fork");
    cr_assert_str_eq(r.out, "1\n1\n");
    ASSERT_AT(only_error(r), "call", "cudaFree");
}

Test(stress, another_librarys_handler_can_call_cuda_in_the_child, .disabled = !CHILDREN_CAN_ALLOCATE) {
    struct run r = run("CHILD_ALLOCATES=1 checked $T/locks_at_fork");
    ASSERT_AT(r.errors, "1.cause", "forked");
    cr_assert_str_neq(at(r.errors, "1.pid"), at(r.errors, "0.pid"));
    ASSERT_TIMES(r.err, "1 error in 1 call", 2);
}

Test(stress, a_fork_waits_while_we_add_an_exit_handler, .disabled = SANITIZED) {
    ASSERT_HAS(run("LD_PRELOAD=$LIBRARY:$T/wraps_atexit.so $T/static-13 fault").out, "free\n");
}

Test(stress, a_child_that_is_forked_inside_a_launch_has_an_end_of_its_own, .disabled = SANITIZED) {
    cr_assert_str_eq(run("CUDACHECK_EXITCODE=9 checked $T/static-13 forks_inside_a_launch").out, "9\n");
}

Test(stress, forks_that_overlap_do_not_shut_other_threads_out) {
    cr_assert_str_eq(run(STRESS "works_beside_overlapping_forks").out, "0\n");
}

Test(stress, a_finding_needs_no_lock_of_the_programs_streams) {
    assert_points_at(only_error(run(STRESS "fails_while_streams_are_locked")), "stack",
                     "fails_while_streams_are_locked");
}

Test(stress, an_error_of_another_thread_at_the_very_end_still_fails_the_run) {
    struct run r = run("CUDACHECK_EXITCODE=9 " STRESS "in_quick_exit_handler");
    ASSERT_STATUS(r, 9);
    ASSERT_AT(r.summary, "errors", "1");
    EACH(scenario, "in_quick_exit_handler", "after_the_summary")
    ASSERT_STATUS(run("cudacheck $T/stress %s", *scenario), 66);
}

Test(stress, an_exit_among_those_threads_keeps_its_status_and_its_summary) {
    EACH_MODE(mode) {
        EACH(scenario, "exits_in_a_storm", "quits_in_a_storm") {
            struct run r = run("%s " STRESS "%s", *mode, *scenario);
            ASSERT_STATUS(r, 7);
            ASSERT_AT(r.summary, "errors", "1");
        }
    }
}

/* The thread has little more stack than the scenario needs without cudacheck. */
static void assert_is_made_on_a_small_stack(const char *kind, const char *variables, const char *program) {
    enum { SLACK = SANITIZED ? 32 << 10 : 512 };
    const char *command = "export LD_BIND_NOW=1 ROOM=%ld %s; %s $T/%s %s";
    long needed = strtol(run(command, 0L, variables, "", program, "on_a_fiber | tail -1").out, NULL, 10);
    struct run usual = run(command, 96L << 10, variables, "checked", program, "on_a_small_stack");
    struct run small = run(command, needed + SLACK, variables, "checked", program, "on_a_small_stack");
    cr_assert_eq(small.status, 0, "%s: status %d with %ld bytes", variables, small.status, needed);
    cr_assert_str_eq(small.out, usual.out, "%s", variables);
    cr_assert_eq(json_array_size(small.records), json_array_size(usual.records), "%s: %s", variables, small.err);
    size_t i;
    json_t *record;
    json_array_foreach(small.records, i, record) {
        if (strcmp(at(record, "kind"), kind) == 0) return;
    }
    cr_assert_fail("%s: no %s in:\n%s", variables, kind, small.err);
}

Test(stress, every_kind_of_finding_is_made_on_a_small_stack) {
    const char *const cases[][2] = {
        {"api-error", "INNER=bad_copy CUDACHECK_TRACE=1"},
        {"api-error", "INNER=copy_causes"},
        {"device-fault", "INNER=fault"},
        {"device-fault", "INNER=graph_of_four CUDACHECK_SYNC=1"},
        {"device-fault", "INNER=passes_freed CUDACHECK_CHECKS=guards"},
        {"device-fault", "INNER=fails_an_assert"},
        {"hang", "INNER=needs_the_host CUDACHECK_SYNC=1 CUDACHECK_SYNC_LIMIT=0.1"},
        {"overrun", "INNER=overruns_among_others CUDACHECK_CHECKS=redzones"},
        {"use-after-free", "INNER=stores_after_the_free CUDACHECK_CHECKS=redzones"},
        {"uninitialized", "INNER=copies_unwritten_bytes CUDACHECK_CHECKS=uninit"},
        {"leak", "INNER=leaks RESET=1 CUDACHECK_CHECKS=leaks"},
        {"advice", "INNER=copies_asynchronously CUDACHECK_CHECKS=advice"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_is_made_on_a_small_stack(cases[i][0], cases[i][1], "stress");
    }
    assert_is_made_on_a_small_stack("stale-error", "INNER=leaves_an_error", "uses_library");
    if (!UNDER_TSAN) assert_is_made_on_a_small_stack("host-access", "INNER=handler_recovers", "stress");
}

Test(stress, a_fiber_needs_at_most_6_kib_more_stack, .disabled = SANITIZED) {
    EACH(inner, "fault", "graph_of_four", "passes_freed", "copy_causes", "fails_an_assert") {
        struct run native = run("LD_BIND_NOW=1 INNER=%s $T/stress on_a_fiber | tail -1", *inner);
        struct run r = run("LD_BIND_NOW=1 INNER=%s checked $T/stress on_a_fiber | tail -1", *inner);
        long added = strtol(r.out, NULL, 10) - strtol(native.out, NULL, 10);
        cr_assert(added > 0 && added <= 6 << 10, "%s: %ld bytes", *inner, added);
        cr_assert_gt(json_array_size(r.errors), 0, "%s", *inner);
    }
}

Test(stress, calls_from_constructors_destructors_and_handlers_are_checked) {
    EACH_MODE(mode) {
        EACH(place, "IN_CONSTRUCTOR=1 " STRESS "nothing", "IN_DESTRUCTOR=1 " STRESS "nothing", STRESS "in_exit_handler",
             STRESS "in_thread_destructor") {
            struct run r = run("%s %s", *mode, *place);
            cr_assert_str_eq(r.out, "0\n0\n0\n1\n");
            ASSERT_AT(only_error(r), "cause", "double-free");
            ASSERT_AT(r.summary, "errors", "1");
        }
        struct run r = run("%s " STRESS "in_host_callback", *mode);
        cr_assert_str_eq(r.out, "1\n0\n");
        assert_points_at(only_error(r), "stack", "in_host_callback");
    }
}

Test(stress, a_program_can_close_all_its_descriptors) {
    struct run r = run("CUDACHECK_LOG=log checked $T/stress closes_all_descriptors; echo $?; cat log");
    cr_assert_eq(json_array_size(r.errors), 2);
    ASSERT_HAS(r.out, "7\ncudacheck: error: cudaFree");
    ASSERT_HAS(run("cudacheck $T/stress closes_all_descriptors").err, "2 errors");
}
