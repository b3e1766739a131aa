/* A kernel can finish and still have faulted, if a warp of another kernel is stopped in its place. */
#include "../run.h"

#define CHECKED "checked $T/static-13 "
#define BESIDE CHECKED "ends_beside_a_bystander"

static void assert_suspects_both(struct run r) {
    json_t *error = only_error(r);
    ASSERT_AT(error, "certain", "false");
    ASSERT_AT(error, "launches.0.kernel", "bystander");
    ASSERT_AT(error, "launches.1.kernel", "guilty");
    ASSERT_AT(error, "launches.2", "none");
}

static void assert_blames_the_running_one(struct run r) {
    ASSERT_AT(only_error(r), "certain", "true");
    ASSERT_AT(only_error(r), "launches.0.kernel", "bystander");
}

Test(bystanders, a_launch_that_finished_beside_the_running_one_is_a_suspect) {
    EACH(setting, "", "WAITS=1", "WAITS=1 CUDACHECK_BLAME=marks", "WAITS=1 CUDACHECK_BLAME=history")
    assert_suspects_both(run("CODE=716 %s " BESIDE, *setting));
    assert_suspects_both(run("CODE=717 " CHECKED "ends_in_a_graph_beside_a_bystander"));
    assert_suspects_both(run("CODE=716 " CHECKED "ends_beside_a_dependent_launch"));
    assert_suspects_both(run("CODE=716 " CHECKED "ends_while_the_bystander_is_being_launched"));
}

Test(bystanders, in_sync_mode_so_is_a_node_that_ended_on_another_branch) {
    assert_suspects_both(run("CODE=716 CUDACHECK_SYNC=1 " CHECKED "ends_on_another_branch"));
    assert_blames_the_running_one(run("CODE=719 CUDACHECK_SYNC=1 " CHECKED "ends_on_another_branch"));
}

Test(bystanders, it_stays_one_whatever_its_stream_does_next) {
    ASSERT_HAS(at(only_error(run("CODE=716 FOLLOWED=1 " BESIDE)), "launches"), "guilty");
    assert_suspects_both(run("CODE=716 COPIES=5000 WAITS=1 " BESIDE));
    struct run r = run("CODE=716 WAITS=1 REPLACED=1 " BESIDE);
    assert_suspects_both(r);
    ASSERT_HAS(r.out, at(only_error(r), "launches.1.stream"));
}

Test(bystanders, it_stays_one_when_its_stream_is_destroyed) {
    const char *command = "CODE=700 LOCAL=8 SUCCESSORS=%d %s " CHECKED "ends_on_a_stream_that_is_destroyed";
    assert_suspects_both(run(command, 20, ""));
    json_t *error = only_error(run(command, 100, ""));
    ASSERT_AT(error, "certain", "false");
    ASSERT_AT(error, "history_overflowed", "true");
    assert_blames_the_running_one(run(command, 100, "ENDS_FIRST=1"));
}

Test(bystanders, blocking_that_was_asked_for_after_the_launches_clears_none) {
    assert_suspects_both(run("CODE=716 " CHECKED "ends_before_blocking_is_asked_for"));
}

Test(bystanders, an_illegal_address_takes_shared_or_local_memory) {
    EACH(memory, "STATIC_SHARED", "DYNAMIC_SHARED", "LOCAL")
    assert_suspects_both(run("CODE=700 %s=8 " BESIDE, *memory));
    assert_suspects_both(run("CODE=700 LOCAL=8 NAMESAKE=1 " BESIDE));
    EACH(way, "", "DIRECT=1")
    assert_suspects_both(run("CODE=700 LOCAL=8 %s " CHECKED "ends_as_a_variant_that_was_first_captured", *way));
    assert_blames_the_running_one(run("CODE=700 " BESIDE));
    assert_suspects_both(run("CODE=700 " CHECKED "ends_in_a_graph_beside_a_bystander"));
    assert_blames_the_running_one(run("CODE=700 WARMS_UP=1 " CHECKED "ends_in_a_graph_beside_a_bystander"));
}

Test(bystanders, a_trap_and_an_assert_have_none) {
    EACH(code, "710", "719") assert_blames_the_running_one(run("CODE=%s STATIC_SHARED=8 " BESIDE, *code));
}

Test(bystanders, a_launch_that_had_finished_before_the_running_one_began_is_cleared) {
    EACH(order, "by_a_wait", "by_an_event", "on_the_same_stream", "on_the_legacy_stream", "by_two_events",
         "by_way_of_the_legacy_stream") {
        EACH(setting, "", "FOLLOWED=1", "CUDACHECK_BLAME=marks")
        assert_blames_the_running_one(run("CODE=716 %s " CHECKED "ends_before_%s", *setting, *order));
    }
    assert_blames_the_running_one(run("CODE=716 CUDA_LAUNCH_BLOCKING=1 " CHECKED "ends_before_a_launch_that_blocks"));
}
