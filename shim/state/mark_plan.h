/* Under needs.marks: where a mark can change the blame. Hold the stream's `submitting`. */
#pragma once

#include "state/submit.h"

/* Call it for each work that is about to be added. Returns whether that needs a mark before it. */
bool mark_plan_add(struct stream *stream, const struct work *work, const struct launch_details *details);
