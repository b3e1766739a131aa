/* The explanations of failed calls. They may ask the driver, so never call these under the lock. */
#pragma once

#include "diagnose/failed_call.h"
#include "diagnose/failure.h"

/* Gives the first explanation that is sure, if any, and describes the pointers among the arguments. */
void explain_call(const struct failure *failure, struct explanation *explanation);

/* One returns false, with nothing said, where it is not sure. Each has a row in explainers.c. */
typedef bool explainer(const struct failed_call *failed, struct explanation *explanation);

explainer explain_access_list, explain_access_window, explain_array, explain_bad_handle, explain_bad_symbol,
    explain_bad_value, explain_capture, explain_capture_of_default, explain_capture_state, explain_cluster,
    explain_copy, explain_cycle, explain_default_pool, explain_default_stream, explain_dependencies,
    explain_device_number, explain_elapsed_time, explain_ended_context, explain_event_export, explain_event_flags,
    explain_export, explain_fork, explain_free, explain_full_pool, explain_graph_use, explain_import,
    explain_in_callback, explain_ipc_open, explain_kernel_arguments, explain_kernel_attribute, explain_kernel_image,
    explain_late_compile, explain_level, explain_limit, explain_load, explain_managed, explain_memory_kind,
    explain_missing_name, explain_no_context, explain_no_driver, explain_no_init, explain_no_kernel, explain_node,
    explain_node_parameters, explain_null_result, explain_out_of_memory, explain_peer, explain_pointer_export,
    explain_pool_attribute, explain_primary_context, explain_properties, explain_registration, explain_relaunch,
    explain_schedule, explain_shape, explain_shared_memory, explain_tensor_map, explain_texture, explain_threads,
    explain_update, explain_virtual_range, explain_wrong_device;
