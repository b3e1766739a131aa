/* What the benchmark refuses to measure. */
#include "../run.h"

Test(bench, a_run_in_which_no_launch_was_seen_is_an_error) {
    const char *program = "import sys, bench; bench.Worker(sys.argv[1:], bench.MODES['default']).finish()";
    struct run unseen = run("PYTHONPATH=$ROOT/scripts/bench python3 -Bc \"%s\" true", program);
    ASSERT_STATUS(unseen, 1);
    ASSERT_HAS(unseen.err, "cudacheck saw 0 launches of true");
    ASSERT_STATUS(run("PYTHONPATH=$ROOT/scripts/bench python3 -Bc \"%s\" $T/static-13 counts_threads", program), 0);
}
