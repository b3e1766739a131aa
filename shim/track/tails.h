/* A mark comes before work, so the last work of a stream has none after it, and would stay a suspect long after it has
 * finished. Such tails are looked at instead. A mark there would wait for its kernel, and hold up all other streams
 * that share the hardware's queue, of which there are 8. Never call these under the lock. */
#pragma once

#include "track/streams.h"

/* Call it before each launch. */
void tails_before_launch(struct stream *stream);

/* Call it before a wait for the whole context. */
void tails_before_wait(const struct context *context);
