/* A child that runs unchecked is named, however it was started. */
#include "../run.h"
#include "arch/abi.h"

#define START "cp $(type -P echo) child; %s cudacheck --allow-no-cuda $T/starts_child %s ./child 2>&1"

static void assert_is_named_only_if_cleared(const char *way) {
    struct run cleared = run(START, "", way);
    ASSERT_HAS(cleared.out, "one two\n");
    ASSERT_HAS(cleared.out, strcmp(way, "wordexp") == 0 ? "not checked: $(./child" : "not checked: child: ");
    ASSERT_HAS(cleared.out, "it was started without cudacheck in LD_PRELOAD");
    struct run kept = run(START, "KEEP=1", way);
    ASSERT_HAS(kept.out, "one two\n");
    ASSERT_TIMES(kept.out, "not checked", 0);
}

Test(children, by_each_exec_function) {
    EACH(way, "execv", "execvp", "execve", "execvpe", "execl", "execlp", "execle", "fexecve", "SYS_execve") {
        assert_is_named_only_if_cleared(*way);
    }
}

Test(children, by_execveat) {
    assert_is_named_only_if_cleared("SYS_execveat");
    if (__GLIBC_PREREQ(2, 34)) assert_is_named_only_if_cleared("execveat");
}

Test(children, by_a_spawn_or_through_the_shell) {
    EACH(way, "posix_spawn", "posix_spawnp", "old_posix_spawn", "system", "popen", "wordexp") {
        assert_is_named_only_if_cleared(*way);
    }
}

Test(children, what_did_not_start_is_not_named) {
    ASSERT_TIMES(run(START, "", "arithmetic").out, "not checked", 0);
    ASSERT_TIMES(run(START, "", "wordexp").out, "not checked", 1);
    EACH(way, "execl", EMULATED ? NULL : "posix_spawn") { /* under qemu, a spawn does not learn that it has failed */
        const char *command = "cp $(type -P echo) child; cudacheck $T/starts_child %s ./%s";
        ASSERT_TIMES(run(command, *way, "missing").err, "not checked", 0);
        ASSERT_TIMES(run(command, *way, "child").err, "not checked", 1);
    }
}

Test(children, under_a_limit_on_the_size_of_files, .disabled = UNDER_TSAN) {
    ASSERT_HAS(run(START, "ulimit -f 10000;", "execl").out, "not checked: child: ");
}

/* Only under qemu can the programs of two processors run. */
Test(children, a_program_of_another_processor_is_named, .disabled = !EMULATED) {
    ASSERT_HAS(run("cudacheck /bin/true").err, "not checked: true: it is no " CPU_NAME " program");
    ASSERT_TIMES(run("cudacheck true").err, "not checked", 0);
}
