/* The calls that create and destroy handles. */
#pragma once

#include "state/handles.h"

/* The handlers of those that nothing else tracks. The variant is the handle's kind. */
call_handler handle_calls_on_create, handle_calls_on_destroy;

/* Each of these also runs the call's other tracker, to which the variant belongs. */
call_handler handle_calls_on_destroy_event, handle_calls_on_destroy_stream, handle_calls_on_load,
    handle_calls_on_unload, handle_calls_on_get_module, handle_calls_on_get_function, handle_calls_on_capture_into,
    handle_calls_on_end_capture, handle_calls_on_clone, handle_calls_on_add_node, handle_calls_on_destroy_graph,
    handle_calls_on_instantiate, handle_calls_on_update, handle_calls_on_destroy_executable;

/* The handler of the calls that give a handle of the variant's kind whose life is not followed. It can have the value
 * of one that was destroyed. */
call_handler handle_calls_on_borrow;

/* That of the call that gives a child node's graph. */
call_handler handle_calls_on_get_child;
