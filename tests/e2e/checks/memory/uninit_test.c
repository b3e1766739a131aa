/* The check `uninit`. */
#include "../../run.h"

Test(uninit, a_copy_of_unwritten_bytes_is_reported_with_their_count) {
    EACH(checks, "uninit", "standard", "uninit,guards") {
        const char *command = "CUDACHECK_CHECKS=%s checked $T/static-13 %s";
        json_t *warning = only_warning(run(command, *checks, "copies_unwritten_bytes"));
        ASSERT_AT(warning, "kind", "uninitialized");
        ASSERT_AT(warning, "bytes", "3000");
        assert_points_at(warning, "stack", "copies_unwritten_bytes");
        assert_points_at(warning, "related.0.stack", "new_block");

        warning = only_warning(run(command, *checks, "queues_a_copy_of_unwritten_bytes"));
        ASSERT_AT(warning, "bytes", "100");
        assert_points_at(warning, "stack", "queues_a_copy_of_unwritten_bytes");
    }
}
