/* Core dumps that the program sets up through the driver's API. */
#include "../../run.h"

#define PROGRAM " $T/static-13 sets_up_dumps"
#define WRAPPED "ulimit -c 0; %s cudacheck --report=report.jsonl %s" PROGRAM
#define EACH_MODE(mode) EACH(mode, "", "--blame=dump")

Test(dump_settings, the_programs_own_dump_is_read_and_stays) {
    EACH_MODE(mode) {
        EACH(way, "SET=1=1", "SET='5=my.%p.nvcudmp 1=1'", "SET='1=1 5=my.nvcudmp'", "BY_FLAGS=1", "BY_CONTEXT=1") {
            struct run r = run(WRAPPED " >/dev/null; echo $?; ls *.nvcudmp", *way, *mode);
            assert_blames_scatter(r, "sets_up_dumps");
            ASSERT_AT(only_error(r), "launches.0.location.line", "5");
            ASSERT_HAS(r.out, "134\n");
            ASSERT_HAS(r.out, strrchr(at(only_error(r), "dump.file"), '/') + 1);
            ASSERT_HAS(r.out, strstr(*way, "my.") ? "my." : "core_");
            ASSERT_HAS(r.err, "generation 0\n");
        }
    }
}

Test(dump_settings, the_program_gets_the_answers_that_it_would_get) {
    EACH(way, "", "SET='1=1 5=mine 7=3'", "SET='1=0 2=0 3=1 4=1'", "SET='7=18 3=0 9=1'", "SET=1=1 LATE=1",
         "SET='1=1 5=mine' CUDA_COREDUMP_FILE=users.%p") {
        struct run plain = run("HEALTHY=1 %s" PROGRAM, *way);
        cr_assert_str_eq(run("export HEALTHY=1; " WRAPPED, *way, "--blame=dump").out, plain.out, "%s", *way);
    }
}

Test(dump_settings, the_wrappers_dumps_stay_light_and_on_and_abort) {
    EACH(way, "", "SET=1=0", "SET=2=0", "SET=7=16") {
        struct run r = run(WRAPPED " >/dev/null; ls", *way, "--blame=dump");
        ASSERT_AT(only_error(r), "launches.0.location.line", "5");
        ASSERT_HAS(r.err, "generation 47\n");
        ASSERT_TIMES(r.out, "nvcudmp", 0);
        ASSERT_TIMES(r.err, "swallows faults", strpbrk(*way, "27") ? 1 : 0);
    }
}

Test(dump_settings, without_the_abort_the_summary_says_that_faults_are_swallowed) {
    EACH(way, "SET='1=1 2=0'", "SET='7=16 1=1'") {
        struct run r = run("HEALTHY=1 BY_CONTEXT=1 %s cudacheck" PROGRAM, *way);
        ASSERT_HAS(r.err, "not checked: faults of kernels");
    }
}

Test(dump_settings, a_setting_that_comes_after_the_context_leaves_the_fault_as_it_is) {
    struct run r = run(WRAPPED, "SET=1=1 LATE=1", "");
    assert_blames_scatter(r, "sets_up_dumps");
    ASSERT_AT(only_error(r), "dump", "none");
    ASSERT_STATUS(r, 66);
}

Test(dump_settings, a_dump_that_the_program_lets_users_ask_for_is_no_fault) {
    EACH_MODE(mode) {
        struct run r = run(WRAPPED, "FAKE_DUMP=no-exception SET='1=1 4=1'", *mode);
        cr_assert_eq(json_array_size(r.errors), 0);
        ASSERT_HAS(r.err, "not checked: the cause of a GPU core dump");
    }
}
