/* The scenarios of tests/stress under all checks, at sizes that suit the fake driver. */
#include "../../run.h"

static void assert_scenarios_pass(const char *sizes) {
    struct run r = run(
        "FAKE_MEBIBYTES=256 FAKE_WHOLE_PAGES=1 on_host python3 $ROOT/tests/stress/scenarios.py $LIBRARY $T/stresses %s",
        sizes);
    cr_assert_eq(r.status, 0, "%s%s", r.out, r.err);
}

Test(scenarios, threads) { assert_scenarios_pass("threads=64"); }
Test(scenarios, processes) { assert_scenarios_pass("processes=4"); }
Test(scenarios, forks) { assert_scenarios_pass("forks_before_cuda=3 forks_after_cuda=3"); }
Test(scenarios, resets) { assert_scenarios_pass("resets=5"); }

/* The sanitizers of gcc 12 do not lock their allocator across a fork. */
Test(scenarios, forks_among_threads, .disabled = SANITIZED) { assert_scenarios_pass("forks_among_threads=8"); }

Test(scenarios, modules) {
    assert_scenarios_pass("modules_kept=40 modules_unloaded=40 modules_unloaded_beside_work=20");
}

Test(scenarios, a_nearly_full_gpu) {
    assert_scenarios_pass("full_after_work=8192 full_among_threads=8192 full_from_the_start=16 full_of_pages=2048");
}

Test(scenarios, many_allocations) {
    assert_scenarios_pass("allocations=100 allocations_with_waits=50 allocations_with_loaded_pointers=50 pieces=100");
}

Test(scenarios, much_work) {
    assert_scenarios_pass("streams=40 events=100 graph_nodes=50 graph_nodes_that_are_set=50 launches=200 buffer=16");
}
