/* The check `leaks`. */
#include "../../run.h"

#define LEAKS "CUDACHECK_CHECKS=leaks checked "

Test(leaks, a_site_is_one_warning_and_what_a_destructor_frees_is_none) {
    for (int resets = 0; resets < 2; resets++) {
        json_t *warning = only_warning(run("RESET=%d " LEAKS "$T/static-13 leaks", resets));
        ASSERT_AT(warning, "bytes", "40000");
        ASSERT_AT(warning, "blocks", "10");
        ASSERT_HAS(at(warning, "message"), resets ? "live at cudaDeviceReset" : "live at exit");
        assert_points_at(warning, "stack", "leaks");
    }
    struct run wrapped = run("cudacheck --checks=' Leaks , ADVICE' $T/static-13 leaks");
    ASSERT_STATUS(wrapped, 0);
    ASSERT_HAS(wrapped.err, "checks that were on: leaks, advice");
}

Test(leaks, what_holds_for_only_some_of_a_line_is_not_said_of_all) {
    ASSERT_AT(only_warning(run(LEAKS "$T/static-13 leaks_in_two_ways")), "message",
              "200 bytes of device memory leaked: 2 allocations made here were still live at exit");
    ASSERT_AT(only_warning(run("PINS=1 " LEAKS "$T/static-13 leaks_in_two_ways")), "headline",
              "200 bytes of memory of several kinds leaked");
    ASSERT_HAS(run("RESET=1 " LEAKS "$T/static-13 leaks_in_two_ways").err, "live at cudaDeviceReset or at exit\n");
}

Test(leaks, where_they_cannot_be_judged_the_summary_says_so) {
    EACH(command, "FAULT=1 " LEAKS "$T/static-13", "QUIT=1 " LEAKS "$T/static-13", LEAKS "$T/stripped") {
        struct run r = run("%s leaks", *command);
        ASSERT_AT(r.summary, "warnings", "0");
        ASSERT_HAS(at(r.summary, "coverage"), "\"leaks");
    }
}
