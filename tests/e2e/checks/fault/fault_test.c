/* Faults that need not come from a kernel. */
#include "../../run.h"

Test(fault, no_kernel_is_certain_where_the_fault_can_come_from_outside) {
    EACH(setting, "CODE=214", "CODE=810", "CODE=911", "CODE=700 FAKE_MPS=1") {
        json_t *error = only_error(run("%s checked $T/static-13 ends_with_code", *setting));
        ASSERT_AT(error, "kind", "device-fault");
        ASSERT_AT(error, "certain", "false");
    }
    ASSERT_AT(only_error(run("CODE=700 checked $T/static-13 ends_with_code")), "certain", "true");
}

Test(fault, a_contained_error_can_be_a_kernels_access_to_a_peer) {
    json_t *error = only_error(run("FAULT=226 checked $T/static-13 waits_for_frames"));
    ASSERT_AT(error, "launches.0.kernel", SCATTER);
    ASSERT_AT(error, "certain", "false");
    ASSERT_HAS(at(error, "hint"), "a peer GPU's memory over NVLink, or from the hardware");
}
