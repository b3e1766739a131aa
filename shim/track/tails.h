/* A mark comes before work, so the last work of a stream has none after it, and would stay a suspect long after it has
 * finished. When work goes elsewhere, such a tail is looked at, or gets a mark. Never call these under the lock. */
#pragma once

#include "track/streams.h"

/* Call it before each launch. */
void tails_before_launch(struct stream *stream);

/* The handler of cuStreamDestroy. */
int tails_on_stream_end(struct call *call);
