/* One mistake is one finding. A wrong barrier makes races, a race or an overrun makes reads of unwritten shared memory,
 * and any of them can make a NaN. This tells such echoes from their causes, which can come later in the same launch.
 * One thread at a time calls these, and never under the lock. */
#pragma once

#include "checks/kernel/sighting.h"
#include "checks/kernel/verdict.h"

/* Says that a launch has an access out of bounds, or to freed memory. */
void echoes_note_overrun(const struct verdict *verdict);

/* Says that a kernel has written there without a mark. */
void echoes_note_stray_write(uintptr_t address);

/* Takes a sighting of another kind. Returns whether it is a finding now; it can also hold it back. */
bool echoes_take(const struct sighting *sighting);

/* Whether it holds any back. Any thread can ask. */
bool echoes_are_held(void);

/* Notes which of those have had their launches end, or takes all for that. Call it before the mailboxes are read. */
void echoes_ripen(bool takes_all);

/* Gives the next of those that is a finding after all. */
bool echoes_release(struct sighting *sighting);

/* Whether a launch of this kernel has had a wrong barrier or mask. Hold the lock. */
bool echoes_know_barrier(const struct kernel *kernel);
