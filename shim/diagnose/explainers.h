/* The explanations of failed calls. They may ask the driver, so never call these under the lock. */
#pragma once

#include "diagnose/failed_call.h"

/* Gives the first explanation that is sure, if any, and describes the pointers among the arguments. */
void explain_call(const struct call *call, int code, int runtime_version, struct explanation *explanation);

/* One returns false, with nothing said, where it is not sure. Each has a file, and a row in explainers.c. */
typedef bool explainer(const struct failed_call *failed, struct explanation *explanation);

explainer explain_bad_symbol, explain_capture, explain_capture_of_default, explain_copy, explain_device_number,
    explain_fork, explain_free, explain_kernel_image, explain_no_driver, explain_null_result, explain_out_of_memory,
    explain_shape, explain_shared_memory, explain_threads, explain_wrong_device;
