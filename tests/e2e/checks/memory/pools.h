/* Runs a scenario on the pieces of one of three pools. */
#pragma once

#include "overruns.h"

#define DECLARED "$T/static-13 %s"
#define PYTORCH "$T/plugin_host %s $T/torch/libc10_cuda.so"
#define XLA "$T/plugin_host %s $T/jax/xla_cuda_plugin.so"

static inline struct run in_pool(const char *pool, const char *scenario, const char *variables) {
    char command[128];
    snprintf(command, sizeof command, pool, scenario);
    return run("FAKE_MEBIBYTES=128 CUDACHECK_CHECKS=redzones,uninit %s checked %s", variables, command);
}

static inline void assert_clean(struct run r) {
    ASSERT_STATUS(r, 0);
    ASSERT_SILENT(r);
    cr_assert_str_neq(at(r.summary, "launch_count"), "0");
}
