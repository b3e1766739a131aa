/* What the benchmark refuses to measure. */
#include "../run.h"

Test(bench, a_run_in_which_no_launch_was_seen_is_an_error) {
    const char *program = "import sys, bench; bench.Worker(sys.argv[1:], bench.MODES['default']).finish()";
    struct run unseen = run("PYTHONPATH=$ROOT/scripts/bench python3 -Bc \"%s\" true", program);
    ASSERT_STATUS(unseen, 1);
    ASSERT_HAS(unseen.err, "cudacheck saw 0 launches of true");
    ASSERT_STATUS(run("PYTHONPATH=$ROOT/scripts/bench python3 -Bc \"%s\" $T/static-13 counts_threads", program), 0);
}

Test(bench, a_sample_past_its_limit_gives_a_lower_bound_and_the_next_starts_afresh) {
    struct run r =
        run("PYTHONPATH=$ROOT/scripts/bench python3 -B - <<'END'\n"
            "import bench, worker\n"
            "script = 'echo ready; while read name; do [ $name = quick ] || sleep 99; echo 0.02 1; done'\n"
            "bench.KERNELS_PROGRAM, bench.BRIEF_SECONDS = ['sh', '-c', script], 2\n"
            "bench.MODES['brief'], samples = worker.Mode('brief', is_brief=True), {}\n"
            "bench.sample_briefly(['slow', 'quick'], 'brief', samples)\n"
            "print([bench.ratio(times, [0.001]) for times in samples.values()])\n"
            "END");
    cr_assert_str_eq(r.out, "['more than 2000', '20']\n", "%s%s", r.out, r.err);
}
