/* A launch, whichever of the driver's functions makes it. */
#pragma once

#include "state/submit.h"

enum { LAUNCHES_PER_CALL_MAX = 16 };

/* The variants of the handler of launches. */
enum launch_form { FORM_PLAIN, FORM_COOPERATIVE, FORM_CONFIG, FORM_LIST, FORM_GRID, FORM_BARE, FORM_GRAPH };

/* A check can have another kernel run, with other arguments. If the driver refuses that, the program's runs, and
 * `function` is null again. */
struct substitute {
    void *function;
    void **arguments;
    uint32_t shared_bytes;
};

struct launch {
    void *handle; /* of the kernel, or of the executable graph */
    void *stream_handle;
    struct launch_details details;
    bool records_event; /* by an attribute, or a node */
    bool is_cooperative;
    struct substitute substitute; /* for the plain, cooperative and configured forms */
    struct footprint *footprints; /* which one check gives it, and another takes; see state/footprint.h */
    struct work work;             /* launch_read sets its kind and shape */

    /* launch_read does not touch these: zeroing the whole struct would be a tenth of what a launch costs us. */
    struct stream *stream; /* null if it is captured, or not tracked */
    bool is_captured;
    bool has_token; /* once the driver has accepted it */
    struct submission submission;
    struct graph_search *search; /* of a graph alone; see graphs_before_launch */
};

/* Call it when CUDA has started. */
void launch_note_start(void);

/* Whether the driver's launches return only when their kernels have ended. The two differ where the program has changed
 * CUDA_LAUNCH_BLOCKING since CUDA started. */
bool launch_may_block(void);
bool launch_surely_blocks(void);

/* Reads the `index`th launch that a driver call asks for: only a launch on several devices has more than one.
 * False if there is none, or if its arguments point nowhere. */
bool launch_read(const struct call *call, size_t index, struct launch *launch);

/* Makes the call for a launch that has a substitute, and returns its code. */
int launch_substitute(struct call *call, struct launch *launch);
