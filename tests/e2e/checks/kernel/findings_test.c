/* What becomes of an access out of bounds inside a kernel. */
#include "../../run.h"

#define MEMCHECK "FAKE_MEBIBYTES=64 CUDACHECK_CHECKS=memcheck checked $T/inside-plain "

Test(kernel_findings, many_threads_and_launches_are_one_finding) {
    struct run r = run(MEMCHECK "many_threads_and_launches 1");
    ASSERT_AT(only_error(r), "launches.0.location.block", "[1,0,0]");
    ASSERT_AT(only_error(r), "related.0.role", "allocated");
    ASSERT_HAS(r.err, "1 error (3 with repeats)");
}

Test(kernel_findings, it_names_the_graph_launch_that_made_it_and_not_the_last) {
    char *line = run("sed -n '/here: first_graph_launch/=' $ROOT/tests/inside/graphs.cu | tr -d '\\n'").out;
    struct run r = run(MEMCHECK "first_of_two_launches_of_a_graph 1");
    ASSERT_AT(only_error(r), "launches.0.graph_stack.0.line", line);
}

Test(kernel_findings, a_merged_report_says_the_same) {
    struct run r =
        run("cudacheck --checks=memcheck --report=r $T/inside-plain shared_array 1 2>/dev/null\n"
            "cudacheck report --sarif=s r; status=$?; cat s; exit $status");
    ASSERT_STATUS(r, 66);
    ASSERT_HAS(r.err, "shared read of 4 bytes at two_arrays (");
    ASSERT_HAS(r.err, "4 bytes past the end of the 32-byte shared array `first`");
    ASSERT_HAS(r.out, "inside/objects.cu");
}

Test(kernel_findings, a_baseline_suppresses_it_and_the_fault_that_it_caused) {
    EACH(name, "after_the_end", "before_the_start", "far_away") {
        struct run r =
            run("run() { cudacheck --checks=memcheck \"$@\" $T/inside-plain %s 1 >/dev/null; echo $?; }\n"
                "run --gen-suppressions=known; run --suppress=known",
                *name);
        cr_assert_str_eq(r.out, "66\n0\n", "%s: %s%s", *name, r.out, r.err);
    }
}

Test(kernel_findings, it_combines_with_the_other_checks_and_modes) {
    EACH(settings, "CUDACHECK_CHECKS=memcheck,standard", "CUDACHECK_CHECKS=memcheck,guards", "CUDACHECK_SYNC=1",
         "CUDACHECK_BLAME=history", "CUDACHECK_BLAME=marks") {
        EACH(name, "before_the_start", "far_away", "written_after_free", "in_a_graph") {
            const char *command = "export CUDACHECK_CHECKS=memcheck; %s checked $T/inside-plain %s %d";
            ASSERT_AT(only_error(run(command, *settings, *name, 1)), "access.op", "write");
            ASSERT_AT(run(command, *settings, *name, 0).summary, "errors", "0");
        }
    }
}

Test(kernel_findings, a_faults_hint_names_memcheck_where_the_kernel_has_ptx) {
    EACH(name, "far_away", "null_pointer_in_a_graph") {
        ASSERT_HAS(at(only_error(run("checked $T/inside-plain %s 1", *name)), "hint"),
                   "run: cudacheck --checks=memcheck ");
    }
    const char *without = at(only_error(run("checked $T/static-13 fault")), "hint");
    ASSERT_HAS(without, "--blame=dump");
    ASSERT_TIMES(without, "memcheck", 0);
}
