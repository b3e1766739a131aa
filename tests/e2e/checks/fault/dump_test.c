/* --blame=dump on the fake driver: the finding. tests/gpu has the same on a real one. */
#include "../../run.h"

#define SOURCE "printf '\\n\\n\\n\\n  return from[i] < 0;\\n' >kernel.cu; "
#define DUMP SOURCE "cudacheck --blame=dump --report=report.jsonl "
#define PROGRAM "$T/static-13 "

enum { ABORTED = 134 };

Test(dump, one_finding_has_the_line_in_the_kernel_and_the_line_that_launched_it) {
    struct run r = run(DUMP PROGRAM "fault");
    ASSERT_STATUS(r, ABORTED);
    assert_blames_scatter(r, "fault");
    ASSERT_AT(only_error(r), "error.name", "cudaErrorIllegalAddress");
    ASSERT_AT(only_error(r), "launches.0.location.line", "5");
    ASSERT_AT(only_error(r), "launches.0.location.callers.0.line", "20");
    ASSERT_AT(only_error(r), "launches.0.location.warp", "[[96,0,0],[127,0,0]]");
    ASSERT_AT(only_error(r), "dump", "{\"exception\":\"illegal address\",\"aborted\":true}");
    ASSERT_AT(r.summary, "errors", "1");
    ASSERT_TIMES(r.err, "illegal address at fetch (kernel.cu:5)", 2);
    ASSERT_TIMES(r.err, "5 | return from[i] < 0;", 2);
    ASSERT_TIMES(r.err, "in block (1, 0, 0), by one or more of threads (96, 0, 0) to (127, 0, 0)", 2);
    ASSERT_TIMES(r.err, "the driver aborts the program", 2);
}

Test(dump, the_launch_is_certain_where_progress_leaves_suspects) {
    EACH(how, "", "ended", "early") {
        assert_blames_scatter(run("export FAKE_DUMP=%s; " DUMP PROGRAM "graph_of_four", *how), "captured");
        EACH(scenario, "beside_a_busy_stream", "two_sites", "on_two_gpus", "held_back_by_the_fault") {
            assert_blames_scatter(run("export FAKE_DUMP=%s; " DUMP PROGRAM "%s", *how, *scenario), *scenario);
        }
    }
}

Test(dump, a_graph_whose_slot_shows_no_start_clears_what_was_waited_for) {
    assert_blames_scatter(run("export FAKE_RING=frozen-graphs; " DUMP PROGRAM "graph_after_warming_up"), "captured");
}

Test(dump, a_call_that_meets_the_fault_first_is_in_the_same_finding) {
    struct run r = run("export FAKE_DUMP=early; " DUMP PROGRAM "fault");
    assert_points_at(only_error(r), "stack", "fault_noticed");
    ASSERT_AT(only_error(r), "launches.0.location.line", "5");
}

Test(dump, a_fault_that_no_wait_notices_is_not_lost_at_exit) {
    EACH(scenario, "never_waited", "never_waited_then_reset", "never_waited_then_released",
         "never_waited_then_quick_exit", "never_waited_then_exec") {
        assert_blames_scatter(run("export FAKE_DUMP=ended; " DUMP PROGRAM "%s", *scenario), "never_waited");
    }
    EACH(scenario, "in_a_loop", "last_of_several_streams", "on_a_stream_that_is_gone") {
        assert_blames_scatter(run("export FAKE_DUMP=ended; " DUMP PROGRAM "%s", *scenario), *scenario);
    }
}

Test(dump, where_the_exit_cannot_make_sure_it_says_so) {
    ASSERT_HAS(run("export FAKE_REFUSES_MARKS=1; " DUMP PROGRAM "alternates").err, "a fault of the last launches");
}

Test(dump, the_programs_handler_of_the_abort_can_use_cuda) {
    struct run r = run("export FAKE_DUMP=early; " DUMP PROGRAM "handles_abort");
    assert_blames_scatter(r, "never_waited");
    ASSERT_STATUS(r, 3);
}

Test(dump, a_slow_dump_is_waited_for_and_is_no_hang) {
    ASSERT_AT(only_error(run("export FAKE_DUMP=slow; " DUMP "--kernel-timeout=1 " PROGRAM "fault")), "kind",
              "device-fault");
    ASSERT_AT(only_error(run("export FAKE_DUMP=early,slow; " DUMP PROGRAM "fault")), "launches.0.location.line", "5");
}

Test(dump, the_round_of_a_loop_is_told_by_the_dumps_arguments_or_by_progress) {
    ASSERT_AT(only_error(run(DUMP PROGRAM "in_a_loop_with_arguments")), "launches.0.args", "[2]");
    json_t *error = only_error(run("export FAKE_DUMP=ended; " DUMP PROGRAM "in_a_loop_with_arguments"));
    ASSERT_AT(error, "launches.0.args", "[2]");
    ASSERT_AT(error, "launches.0.times", "none");
    error = only_error(run("export FAKE_DUMP=ended FAKE_RING=missing; " DUMP PROGRAM "in_a_loop_with_arguments"));
    ASSERT_AT(error, "launches.0.args", "none");
    ASSERT_AT(error, "launches.0.times", "9");
    ASSERT_HAS(at(error, "hint"), "which of them");
}

Test(dump, a_launch_that_the_history_lost_still_has_its_kernel_and_line) {
    struct run r = run("export FAKE_DUMP=ended; " DUMP PROGRAM "long_after");
    ASSERT_AT(only_error(r), "launches.0.kernel", SCATTER);
    ASSERT_AT(only_error(r), "launches.0.location.line", "5");
}

Test(dump, a_bad_dump_loses_the_line_alone_and_says_why) {
    const char *const cases[][2] = {{"FAKE_DUMP=cut", "the dump is cut off"},
                                    {"FAKE_DUMP=garbage", "the dump is damaged"},
                                    {"FAKE_DUMP=future", "the dump has version 8"},
                                    {"FAKE_DUMP=missing", "No such file"},
                                    {"CUDA_COREDUMP_FILE=/dev/full", "the driver wrote no dump"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r = run("export %s; " DUMP PROGRAM "fault", cases[i][0]);
        ASSERT_HAS(at(only_error(r), "launches"), SCATTER);
        ASSERT_AT(only_error(r), "launches.0.location", "none");
        ASSERT_HAS(at(only_error(r), "dump.problem"), cases[i][1]);
        ASSERT_TIMES(r.err, "no line inside the kernel: ", 2);
        cr_assert_neq(r.status, 0);
    }
}

Test(dump, without_lineinfo_it_gives_the_offset_and_the_flag) {
    struct run r = run("export FAKE_DUMP=no-lines; " DUMP PROGRAM "fault");
    assert_blames_scatter(r, "fault");
    ASSERT_TIMES(r.err, "illegal address at offset 0x110 in scatter<float, 2>", 2);
    ASSERT_HAS(at(only_error(r), "hint"), "-lineinfo");
}

Test(dump, every_output_has_both_ends) {
    struct run r = run(DUMP "--junit=j.xml --sarif=s.json " PROGRAM
                            "fault 2>/dev/null; cat j.xml s.json;"
                            "cudacheck report report.jsonl");
    ASSERT_HAS(r.out, "message=\"kernel.cu:5: ");
    ASSERT_HAS(r.out, "return from[i] &lt; 0;");
    ASSERT_HAS(r.out, "\"uri\":\"kernel.cu\"");
    ASSERT_HAS(r.out, "scenario_kernels.c\"");
    ASSERT_HAS(r.err, "5 | return from[i] < 0;");
    ASSERT_HAS(r.err, "scenario_kernels.c:");
}

Test(dump, the_source_stays_text) {
    struct run r = run(
        "printf '\\n\\n\\n\\nx(\"\\033[2J\\377%%%%s\");' >odd.cu; export FAKE_SOURCE=odd.cu; " DUMP PROGRAM "fault");
    ASSERT_TIMES(r.err, "x(\"\\x1b[2J\\xff%s\");", 2);
}

Test(dump, suppressions_match_either_end_and_the_abort_still_counts) {
    EACH(rule, "file=*/kernel.cu", "function=fetch", "function=fault", "kernel=*scatter*") {
        struct run r = run("echo '%s' >rules; " DUMP "--suppress=rules " PROGRAM "fault", *rule);
        ASSERT_AT(r.summary, "suppressed", "1");
        ASSERT_AT(r.summary, "errors", "0");
        ASSERT_STATUS(r, ABORTED);
    }
}

Test(dump, the_id_is_that_of_the_default_mode) {
    ASSERT_AT(only_error(run(DUMP PROGRAM "fault")), "id", at(only_error(run("checked " PROGRAM "fault")), "id"));
}

Test(dump, halt_exits_in_place_of_the_abort) { ASSERT_STATUS(run(DUMP "--halt " PROGRAM "fault"), 66); }

Test(dump, a_healthy_program_is_as_without_it_and_needs_no_marks) {
    struct run r = run(DUMP PROGRAM "graph_keeps_its_shape");
    ASSERT_STATUS(r, 0);
    cr_assert_str_eq(r.out, run(PROGRAM "graph_keeps_its_shape").out);
    cr_assert_str_eq(run("CUDACHECK_BLAME=marks checked " PROGRAM "alternates").out, "999\n");
    cr_assert_str_eq(run(DUMP PROGRAM "alternates").out, "0\n");
}

Test(dump, the_hints_are_commands_that_a_shell_reads_back) {
    struct run r = run("checked " PROGRAM
                       "fault \"it's\" '$HOME *' $'\\e\\n' '' 2>text;"
                       "cudacheck() { printf '[%%s]' \"$@\"; }; eval \"$(sed -n 's/.*, run: //p' text)\"");
    ASSERT_HAS(r.out, "[--blame=dump][/");
    ASSERT_HAS(r.out, "/static-13][fault][it's][$HOME *][\033\n][]");
    ASSERT_HAS(at(only_error(run(DUMP PROGRAM "fault")), "hint"),
               "run: compute-sanitizer --kernel-name kne=_Z7scatterIfLi2EEvPT_m /");
}

Test(dump, under_a_wrapper_the_hint_has_all_that_it_runs) {
    struct run r =
        run("CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0 cudacheck sh -c 'cd $T; ./static-13 fault' 2>text;"
            "eval \"$(sed -n '/, run: /{s/.*, run: //p;q}' text)\"");
    ASSERT_HAS(r.err, "illegal address at fetch");
    ASSERT_HAS(r.err, "kne=_Z7scatterIfLi2EEvPT_m sh -c 'cd $T; ./static-13 fault'");
}

Test(dump, the_library_alone_warns_and_uses_progress) {
    struct run r = run("CUDACHECK_BLAME=dump checked " PROGRAM "fault");
    assert_blames_scatter(r, "fault");
    ASSERT_STATUS(r, 0);
    ASSERT_TIMES(r.err, "needs the wrapper", 1);
}
