/* Plug-ins that come and go, and the preloads of other tools. */
#include "../run.h"

Test(plugins, a_plugin_is_checked_in_full_each_of_1000_times_that_it_is_loaded) {
    EACH(plugin, "plugin-13.so", "holds-13.so") {
        struct run r = run("MOVE=1 checked $T/plugin_host uses_many_functions $(yes $T/%s | head -1000)", *plugin);
        assert_points_at(only_error(r), "stack", "uses_many_functions");
        ASSERT_AT(json_object_get(r.summary, "counts"), at(only_error(r), "id"), "1000");
        ASSERT_AT(r.summary, "calls", "11000");
    }
}

Test(plugins, a_plugin_can_come_back_before_its_dlclose_has_returned, .disabled = SANITIZED) {
    struct run r =
        run("export PLUGIN=$T/plugin-13.so CUDACHECK_REPORT=report.jsonl\n"
            "LD_PRELOAD=$LIBRARY:$T/wraps_dlclose.so $T/plugin_host bad_free $PLUGIN");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(r.summary, "calls", "8");
    assert_points_at(json_array_get(r.errors, 1), "stack", "bad_free");
}

Test(plugins, another_preload_can_wrap_malloc) {
    EACH(order, "$LIBRARY:$T/wraps_malloc.so", "$T/wraps_malloc.so:$LIBRARY")
    assert_blames_scatter(run("CUDACHECK_REPORT=report.jsonl LD_PRELOAD=%s $T/static-13 fault", *order), "fault");
}

Test(plugins, another_preload_can_wrap_dlsym_and_is_named_if_it_passes_us_by, .disabled = SANITIZED) {
    assert_blames_scatter(run("LD_PRELOAD=$T/wraps_dlsym.so cudacheck --report=report.jsonl $T/static-13 fault"),
                          "fault");
    struct run r = run("CUDACHECK_REPORT=report.jsonl LD_PRELOAD=$T/wraps_dlsym.so:$LIBRARY $T/static-13 fault");
    ASSERT_HAS(at(only_error(r), "hint"), "put libcudacheck.so first in LD_PRELOAD");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "an earlier preload wraps dlsym");
    ASSERT_AT(run("checked $T/linked_driver-not-pie").summary, "coverage.unchecked.0", "none");
}
