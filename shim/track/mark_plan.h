/* Where a mark can change the blame. Hold the stream's `submitting`. */
#pragma once

#include "track/submit.h"

/* Whether the work, which is about to be added, needs one before it. */
bool mark_plan_needs_mark(struct stream *stream, const struct work *work, const struct launch_details *details);
