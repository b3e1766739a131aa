/* A program can use a piece on another stream than its own without any wait, if it knows that the memory is idle. It
 * knows nothing of our kernels, and waiting for those could hang it. So they are called off where such work could meet
 * them. Never call these under the lock. */
#pragma once

#include "checks/memory/lanes.h"

/* Whether the work of `stream` from now on is known to follow that. `stream` can be null. With `looks` it reads the
 * driver's record, which takes a system call. */
bool crossings_follows(struct stream *stream, struct queued earlier, bool looks);

/* The same for all that the other streams of its context have been given. With `looks` it also queries them. */
bool crossings_is_alone(struct stream *stream, bool looks);

/* Call it before the stream gets work. It ends, for good, the fills and scans that count on an order which it lacks. */
void crossings_before_work(struct stream *stream);

/* The same for work that we cannot see, now and from now on. The second says whether there can be any. */
void crossings_expect_unseen_work(void);
bool crossings_can_be_unseen(void);

/* Call these for each new piece, and for each that has ended. Hold lanes_lock for the second. */
void crossings_note_birth(const struct piece *piece);
void crossings_note_end(const struct watch *watch);

/* Call it before work on this stream, whose lane is `own` or null, is given the address. */
void crossings_note_use(struct stream *stream, struct lane *own, uintptr_t address);

/* Afterwards no kernel of ours that was queued touches memory. The zones of live pieces are filled anew. */
void crossings_call_off(void);

/* Whether that has held the program up for so long that new pieces are better left alone. */
bool crossings_are_too_slow(void);
