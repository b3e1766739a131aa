/* The way in to the model of the program's order, whose parts all have this one lock. Never take it under the lock. */
#pragma once

#include "checks/streams/pairs.h"
#include "checks/streams/timelines.h"

/* False, without the lock, in a forked child, which has no GPU. The second gives up after a moment. */
bool model_enter(void);
bool model_try_enter(void);

/* `call` is the one in progress, or null. */
void model_leave(struct call *call);

/* What a step touches, and whom it talks to. */
struct effects {
    const struct claim *claims;
    size_t claim_count;
    bool awaits_host; /* or another process, by a way that no claim shows */
    bool signals_host;
};

/* Adds a step, and takes the act's footprint. Null if `timeline` is, or memory ran out. */
struct step *model_add(struct timeline *timeline, const struct act *act, const struct effects *effects);

/* The same for an act of the host itself, which is over at once. */
struct step *model_add_hosts(const struct act *act, struct claim claim);

/* Says that a flag or a host function can have told the host by this time that the work up to the mark has finished. */
void model_may_have_waited(const struct mark *mark, uint64_t time);

/* Says that a wait of the program's has returned, and releases the mark. `link` can be null. */
void model_waited(struct mark *mark, const struct link *link);
