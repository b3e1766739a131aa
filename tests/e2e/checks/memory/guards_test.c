/* The check `guards`. */
#include "overruns.h"

Test(guards, an_access_past_the_end_or_after_the_free_faults) {
    json_t *error = only_error(run("LAST=1024 " GUARDS MIDDLE));
    assert_blames_store(error, "device-fault", MIDDLE);
    ASSERT_AT(error, "likelihood", "likely");
    assert_points_at(error, "related.0.stack", "new_block");
    error = only_error(run(GUARDS "stores_after_the_free"));
    assert_blames_store(error, "device-fault", "stores_after_the_free");
    assert_points_at(error, "related.1.stack", "frees_too_soon");
}

Test(guards, an_allocation_of_whole_pages_is_fit_for_rdma) {
    cr_assert_str_eq(run("SIZE=8192 ALIGNMENT=4096 " GUARDS "counts_on_alignment").out, "0 1\n0 1\n0 1\n");
    cr_assert_str_eq(run(GUARDS "prepares_for_rdma").out, "0\n1\n");
    cr_assert_str_eq(run(ZONES "prepares_for_rdma").out, "0\n0\n");
}

Test(guards, the_slack_the_front_and_allocations_past_the_budget_have_red_zones) {
    EACH(way, "SIZE=1001 LAST=1001", "SIZE=1040 LAST=1040 CUDACHECK_GUARD_ALIGN=256", "FIRST=-1",
         "LAST=1024 CUDACHECK_GUARD_BUDGET=4K") {
        json_t *error = only_error(run("%s " GUARDS MIDDLE, *way));
        ASSERT_AT(error, "kind", "overrun");
        ASSERT_AT(error, "bytes", "1");
    }
    ASSERT_HAS(at(run("CUDACHECK_GUARD_BUDGET=0 " GUARDS MIDDLE).summary, "coverage"), "GUARD_BUDGET was spent");
}
