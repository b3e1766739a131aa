/* A GPU that does not exist. */
#include <stdlib.h>

#include "diagnose/explainers.h"
#include "process/driver.h"

bool explain_device_number(const struct failed_call *failed, struct explanation *explanation) {
    int asked = (int)value_or(failed_number(failed, "@(device|ordinal)"), 0);
    int count = 0;
    if (DRIVER(cuDeviceGetCount, &count) != CODE_SUCCESS || count == 0 || (asked >= 0 && asked < count)) return false;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    explain_as(explanation, CAUSE_NONE, "there is no GPU %d: this process sees %s", asked,
               count == 1 ? "only GPU 0" : phrase("GPUs 0 to %d", count - 1).chars);
    return explain_hint(
        explanation, "pass a number below what cudaGetDeviceCount gives%s",
        visible ? phrase("; CUDA_VISIBLE_DEVICES=%s is set, and its GPUs are numbered from 0", visible).chars : "");
}
