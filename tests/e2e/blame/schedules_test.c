/* The narrowing of suspects, over seeded random schedules. A failure names the seed as the finding's rank. */
#include <stdlib.h>

#include "../run.h"

struct outcome {
    size_t schedules, certain;
};

static struct outcome check_schedules(const char *variables) {
    struct run r = run("%s checked $T/no-lines schedules 2>/dev/null", variables);
    struct outcome outcome = {0};
    size_t index;
    json_t *finding;
    json_array_foreach(r.errors, index, finding) {
        if (strcmp(at(finding, "kind"), "device-fault") != 0) continue;
        outcome.schedules++;
        outcome.certain += json_is_true(json_object_get(finding, "certain"));
        if (strstr(variables, "SET_FAULTS")) continue;
        cr_assert(strstr(at(finding, "launches"), SCATTER), "the guilty launch is missing: %s", json_dumps(finding, 0));
        if (json_is_true(json_object_get(finding, "certain"))) ASSERT_AT(finding, "launches.1", "none");
    }
    cr_assert_eq(outcome.schedules, strtoul(r.out, NULL, 10), "%zu faults in %s schedules", outcome.schedules, r.out);
    return outcome;
}

Test(schedules, the_guilty_launch_is_always_a_suspect_and_each_mode_is_surer_than_the_last) {
    size_t history = check_schedules("CUDACHECK_BLAME=history").certain;
    size_t marks = check_schedules("CUDACHECK_BLAME=marks").certain;
    size_t progress = check_schedules("").certain;
    struct outcome sync = check_schedules("CUDACHECK_SYNC=1");
    cr_assert(history > 0 && marks > history && progress > marks && sync.certain > progress, "%zu, %zu, %zu, %zu",
              history, marks, progress, sync.certain);
}

Test(schedules, the_same_holds_with_a_timeout_chosen_kernels_and_other_drivers) {
    EACH(variables, "CUDACHECK_KERNEL_TIMEOUT=50", "CUDACHECK_KERNELS=other", "FAKE_RING=moved",
         "FAKE_RING=missing CUDACHECK_KERNEL_TIMEOUT=50", "CUDACHECK_BLAME=marks FAKE_REFUSES_MARKS=1") {
        cr_assert_gt(check_schedules(*variables).certain, 0);
    }
}

Test(schedules, a_dump_always_settles_it_even_where_waits_succeed_after_the_fault) {
    EACH(variables, "FAKE_DUMP=", "FAKE_DUMP=ended") {
        struct run r = run("%s cudacheck --blame=dump --report=report.jsonl $T/no-lines schedules", *variables);
        size_t seen = 0;
        size_t index;
        json_t *finding;
        json_array_foreach(r.errors, index, finding) {
            if (strcmp(at(finding, "kind"), "device-fault") != 0) continue;
            ASSERT_AT(finding, "certain", "true");
            ASSERT_AT(finding, "launches.0.kernel", SCATTER);
            cr_assert_str_neq(at(finding, "launches.0.stream"), "none", "%s", json_dumps(finding, 0));
            seen++;
        }
        cr_assert_eq(seen, strtoul(r.out, NULL, 10), "%zu faults in %s schedules", seen, r.out);
    }
}

Test(schedules, no_kernel_is_surely_blamed_for_a_memset) {
    EACH(variables, "SET_FAULTS=1", "SET_FAULTS=1 CUDACHECK_BLAME=history", "SET_FAULTS=1 CUDACHECK_SYNC=1") {
        cr_assert_eq(check_schedules(*variables).certain, 0);
    }
}
