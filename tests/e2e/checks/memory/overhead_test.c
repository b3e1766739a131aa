/* What the finding of a request that does not fit says about the checks. */
#include "../../run.h"

static struct run ask(const char *checks, const char *variables) {
    return run("FAKE_MEBIBYTES=128 CUDACHECK_CHECKS=%s %s checked $T/static-13 asks_for_too_much", checks, variables);
}

Test(overhead, it_is_named_only_where_it_can_have_made_the_difference) {
    ASSERT_HAS(ask("redzones", "BLOCKS=3 EXCESS=3072").err,
               "; cudacheck's checks take up to 3072 bytes there, so the call might succeed without them\n");
    EACH(variables, "BLOCKS=3 EXCESS=3073", "BLOCKS=0 EXCESS=1", "BLOCKS=3 EXCESS=35184372088832") {
        struct run r = ask("redzones", *variables);
        ASSERT_AT(only_error(r), "cause", "out-of-memory");
        ASSERT_TIMES(r.err, "cudacheck's", 0);
    }
    ASSERT_TIMES(ask("leaks", "BLOCKS=3 EXCESS=1").err, "cudacheck's", 0);
}

Test(overhead, guards_and_the_zones_of_pieces_count) {
    ASSERT_HAS(ask("guards", "BLOCKS=3 EXCESS=3073").err, "cudacheck's checks take");
    ASSERT_TIMES(ask("guards", "BLOCKS=3 EXCESS=100000000").err, "cudacheck's", 0);
    ASSERT_HAS(ask("redzones", "PIECES=50 EXCESS=51200").err, "cudacheck's checks take");
    ASSERT_TIMES(ask("redzones", "PIECES=50 EXCESS=100000000").err, "cudacheck's", 0);
}

Test(overhead, the_driver_is_quoted_once_and_only_on_the_programs_own_request) {
    EACH(checks, "leaks", "redzones", "guards", "all") {
        ASSERT_AT(only_error(ask(*checks, "EXCESS=35184372088832")), "driver_log",
                  "[\"no room for terabytes\",\"Returning 2\"]");
    }
}
