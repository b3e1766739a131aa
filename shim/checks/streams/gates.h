/* A gate is a step that can hold its stream until someone else lets it go: a host function, a wait for a value, or a
 * kernel that polls a flag. It can order steps in a way that no call shows. So a pair is no race if a gate before one
 * of them can have waited for the other. Hold the model's lock. */
#pragma once

#include "checks/streams/steps.h"

/* With `is_hosts`, the host or another process can be what it waits for. It can be repeated. */
void gates_add(struct step *step, bool is_hosts);

/* Says that `answer`, which is not ordered with the gate, can write what that polls. */
void gates_note_answer(const struct step *gate, struct step *answer);

/* Says that the gate had ended by this time of history_clock. */
void gates_note_end(uint64_t number, uint64_t time);

/* The same for all that have finished. */
void gates_look(uint64_t time);

/* Between these two a gate can be on a stream that is not followed. */
void gates_expect_unseen(void);
void gates_note_all_ended(void);

/* Whether any has not been seen to end. */
bool gates_are_pending(void);

/* Ask once both have finished, or while none is pending. */
bool gates_may_order(const struct step *earlier, const struct step *later);

/* Call it before a step is dropped, or once answers to it would no longer be seen. */
void gates_forget(const struct step *step);
