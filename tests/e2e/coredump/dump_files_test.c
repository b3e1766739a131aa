/* --blame=dump on the fake driver: the driver's settings, and what becomes of the files. */
#include <signal.h>

#include "../run.h"

#define DUMP "cudacheck --blame=dump --report=report.jsonl "
#define FAULT "$T/static-13 fault"
#define SETTINGS "--allow-no-cuda sh -c 'env | grep ^CUDA_.*COREDUMP'"

Test(dump_files, each_process_has_its_own_in_a_private_folder_and_none_is_left) {
    struct run r = run("mkdir tmp; TMPDIR=$PWD/tmp " DUMP "sh -c '" FAULT " & " FAULT
                       "; wait; stat -c %%a tmp/*/' |"
                       "tail -1; find . -name '*dump*' -o -name 'core*' -o -path './tmp/*'");
    cr_assert_str_eq(r.out, "700\n");
    cr_assert_eq(json_array_size(r.errors), 2);
    ASSERT_AT(r.errors, "0.launches.0.location.line", "5");
    ASSERT_AT(r.errors, "1.launches.0.location.line", "5");
}

Test(dump_files, they_are_lightweight_and_never_skip_the_abort) {
    struct run r = run(DUMP SETTINGS);
    ASSERT_HAS(r.out, "skip_global_memory");
    ASSERT_HAS(r.out, "skip_constbank_memory");
    ASSERT_HAS(r.out, "CUDA_ENABLE_LIGHTWEIGHT_COREDUMP=1\n");
    ASSERT_TIMES(r.out, "skip_abort", 0);
    r = run("CUDA_COREDUMP_GENERATION_FLAGS=skip_abort,skip_local_memory CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION=0 " DUMP
                SETTINGS);
    ASSERT_HAS(r.out, "FLAGS=skip_local_memory\n");
    ASSERT_TIMES(r.out, "CPU_COREDUMP", 0);
    ASSERT_TIMES(r.err, "the driver swallows faults", 2);
}

Test(dump_files, the_abort_leaves_no_cpu_core) {
    enum { HAS_CORE = 0x80 };
    const char *command =
        "ulimit -c unlimited; %s python3 -c \"import os, sys;"
        "os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]); exit(os.wait()[1])\" %s";
    const char *aborts = "sh -c 'kill -ABRT $$'";
    if (!(run(command, "", aborts).status & HAS_CORE)) cr_skip_test("no process leaves a core here");
    struct run r = run(command, DUMP, FAULT);
    ASSERT_STATUS(r, SIGABRT);
    if (SANITIZED) return; /* a sanitizer turns cores off */
    r = run(command, DUMP, aborts);
    ASSERT_STATUS(r, SIGABRT | HAS_CORE);
}

Test(dump_files, kept_ones_come_with_the_command_that_opens_them) {
    struct run r = run(DUMP "--keep-dump='my 100%%%%' " FAULT
                            " 2>text >/dev/null; ls -A my*;"
                            "cuda-gdb() { head -c 4 \"${2#target cudacore }\"; }; "
                            "eval \"$(sed -n 's/.*to open the dump, run: //p' text | tail -1)\"");
    ASSERT_TIMES(r.out, "\n", 1);
    ASSERT_HAS(r.out, ".nvcudmp\n\177ELF");
    ASSERT_HAS(at(only_error(r), "dump.file"), "/my 100%/");
}

Test(dump_files, a_folder_that_cannot_keep_them_stops_the_wrapper) {
    struct run r = run("touch file; " DUMP "--keep-dump=file echo started");
    ASSERT_STATUS(r, 125);
    ASSERT_HAS(r.err, "cannot keep dumps in ");
    cr_assert_str_empty(r.out);
    ASSERT_HAS(run("cudacheck --keep-dump=kept true").err, "does nothing without --blame=dump");
}

Test(dump_files, the_users_own_are_read_and_left_where_they_are) {
    EACH(setting, "CUDA_COREDUMP_FILE='my[%p].nvcudmp'", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1") {
        struct run r = run("%s " DUMP FAULT " >/dev/null; ls *.nvcudmp", *setting);
        ASSERT_AT(only_error(r), "launches.0.location.line", "5");
        ASSERT_HAS(r.out, strrchr(at(only_error(r), "dump.file"), '/') + 1);
    }
    ASSERT_TIMES(run("CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 " DUMP SETTINGS).out, "\n", 1);
    assert_blames_scatter(run("CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 checked " FAULT), "fault");
}

Test(dump_files, a_users_folder_is_not_taken_for_ours) {
    struct run r = run("mkdir my.dumps; CUDA_COREDUMP_FILE=$PWD/my.dumps/%%p.nvcudmp " DUMP "--keep-dump=kept " FAULT
                       "; ls my.dumps");
    ASSERT_HAS(r.out, ".nvcudmp\n");
    ASSERT_HAS(r.err, "not to --keep-dump");
}

#define SHARED_FILE "export CUDA_COREDUMP_FILE=one; cudacheck --blame=dump $T/static-13 with_arguments 2>/dev/null;"

Test(dump_files, that_of_another_process_is_not_believed) {
    EACH(before, "touch -d '+1 hour' one; " DUMP, DUMP "sh -c '(sleep 1; touch one) & exec \"$@\"' sh ") {
        struct run r = run(SHARED_FILE "export FAKE_DUMP=missing,late; %s" FAULT, *before);
        ASSERT_HAS(at(only_error(r), "launches"), SCATTER);
        ASSERT_HAS(at(only_error(r), "dump.problem"), " process");
        ASSERT_HAS(r.err, "has no %p, so");
    }
}

Test(dump_files, one_that_was_asked_for_is_no_fault_unless_a_call_has_met_one) {
    const char *asked = "export CUDA_ENABLE_USER_TRIGGERED_COREDUMP=1; FAKE_DUMP=no-exception";
    EACH(way, "", "env -u LD_PRELOAD") {
        struct run r = run("%s " DUMP "--keep-dump=kept %s " FAULT "; ls kept", asked, *way);
        cr_assert_eq(json_array_size(r.errors), 0);
        ASSERT_HAS(r.out, ".nvcudmp\n");
        ASSERT_HAS(r.err, "not checked: ");
    }
    ASSERT_AT(only_error(run("%s,early " DUMP FAULT, asked)), "error.code", "700");
}

Test(dump_files, a_process_that_outlives_the_program_gets_to_finish_its_own) {
    ASSERT_AT(only_error(run("FAKE_DUMP=slow " DUMP "sh -c '" FAULT " &'")), "launches.0.location.line", "5");
}

Test(dump_files, whoever_switched_them_off_gets_marks) {
    struct run r = run("CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0 " DUMP FAULT);
    assert_blames_scatter(r, "fault");
    ASSERT_STATUS(r, 66);
    ASSERT_TIMES(r.err, "warning", 1);
}

Test(dump_files, a_child_that_opts_out_is_not_aborted) {
    EACH(setting, "CUDACHECK_DISABLE=1", "CUDACHECK_BLAME=marks") {
        EACH(shell, "", "bash -c 'exec \"$@\"' bash") {
            struct run r = run(DUMP "env %s %s " FAULT, *setting, *shell);
            cr_assert_str_eq(r.out, run(FAULT).out);
        }
    }
    ASSERT_STATUS(run(DUMP "env " FAULT), 128 + SIGABRT);
}

Test(dump_files, one_that_no_process_reported_is_reported_by_the_wrapper) {
    struct run r = run(DUMP "--keep-dump=kept sh -c 'env -u LD_PRELOAD " FAULT " >/dev/null; true'; echo $?; ls kept");
    ASSERT_AT(only_error(r), "launches.0.kernel", SCATTER);
    ASSERT_AT(only_error(r), "launches.0.location.line", "5");
    ASSERT_HAS(r.out, "66\n");
    ASSERT_HAS(r.out, ".nvcudmp\n");
    r = run("FAKE_DUMP=cut " DUMP "sh -c 'env -u LD_PRELOAD " FAULT "; true'");
    ASSERT_STATUS(r, 66);
    ASSERT_AT(only_error(r), "dump.problem", "the dump is cut off");
}

Test(dump_files, nested_wrappers_report_it_once_each) {
    EACH(inner, "cudacheck", "cudacheck --blame=dump") {
        struct run r = run(DUMP "%s " FAULT, *inner);
        ASSERT_AT(only_error(r), "launches.0.location.line", "5");
        ASSERT_TIMES(r.err, "illegal address at fetch", 3);
    }
}
