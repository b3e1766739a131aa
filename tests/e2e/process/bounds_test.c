/* More than there is room for: the program runs on, memory stays bounded, and the summary counts what was dropped. */
#include "../run.h"

#define STRESS "checked $T/stress "

TestSuite(bounds, .disabled = SANITIZED);

static void assert_grew_under(struct run r, long mebibytes) {
    long kibibytes = strtol(r.out, NULL, 10);
    cr_assert(kibibytes > 0 && kibibytes < mebibytes << 10, "it grew by %ld KiB", kibibytes);
}

static long dropped(struct run r, const char *what) {
    size_t i;
    json_t *gap;
    json_array_foreach(json_object_get(json_object_get(r.summary, "coverage"), "unchecked"), i, gap) {
        if (strcmp(at(gap, "what"), what) == 0) return strtol(at(gap, "count"), NULL, 10);
    }
    return 0;
}

Test(bounds, findings_past_the_bound_are_counted_but_a_fault_is_kept) {
    struct run r = run("SITES=140000 LD_PRELOAD=$LIBRARY $T/stress fails_at_many_sites 2> >(tail -2 >&2); wait $!");
    assert_grew_under(r, 64);
    ASSERT_HAS(r.err, "131073 errors (140001 with repeats)");
    ASSERT_HAS(r.err, "the later findings: there were too many distinct ones (8928 dropped)");
}

Test(bounds, launches_from_too_many_sites_lose_their_lines) {
    struct run r = run("SITES=100000 " STRESS "launches_from_many_sites");
    assert_grew_under(r, 8);
    ASSERT_AT(r.summary, "launch_count", "100000");
    cr_assert_gt(dropped(r, "the lines of some launches"), 50000);
}

Test(bounds, too_many_kernels_lose_their_names_and_the_wrapper_adds_that_up) {
    struct run r = run("KERNELS=50000 " STRESS "launches_many_kernels");
    assert_grew_under(r, 40);
    long each = dropped(r, "the names and arguments of some launches");
    cr_assert_gt(each, 0);
    char *both = run("printf '(%ld dropped)'", 2 * each).out;
    ASSERT_HAS(run("KERNELS=50000 cudacheck sh -c 'for i in 1 2; do $T/stress launches_many_kernels; done'").err, both);
}

/* Each place that asks for memory is refused in turn: alone, and with all that follow. */
Test(bounds, a_failed_allocation_of_ours_changes_nothing_for_the_program) {
    EACH(scenario, "healthy", "leaks", "bad_copy") {
        struct run r =
            run("try() { CUDACHECK_CHECKS=standard CUDACHECK_REPORT=out LD_PRELOAD=$LIBRARY:$T/wraps_malloc.so "
                "$T/static-13 %s 2>err; echo $?; }\n"
                "REFUSE_AT=9999 try >usual; stacks=$(sed -n 's/^stacks: //p' err); echo $stacks\n"
                "for ((i = 0; i < stacks; i++)); do\n"
                "  { REFUSE_AT=$i try | cmp - usual && REFUSE_AT=$i REFUSE_ALL=1 try | cmp - usual; } || exit\n"
                "done",
                *scenario);
        cr_assert(r.status == 0 && strtol(r.out, NULL, 10) > 10, "%s: %s%s", *scenario, r.out, r.err);
    }
}
