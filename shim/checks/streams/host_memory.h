/* The host as a party: its accesses to pinned and managed memory that work which it has not waited for can touch. Hold
 * the model's lock. */
#pragma once

#include "checks/streams/steps.h"

/* Whether the host or another process can reach the region. */
bool host_memory_is_shared(const struct region *region);

/* Has the host's accesses to the step's claims become steps, until it has been waited for. */
void host_memory_watch(const struct step *step);
void host_memory_unwatch_waited(void);

/* A kernel that loads its pointers can reach any managed memory, so the first few allocations and variables are
 * listed. An address at which neither starts is ignored. */
void host_memory_note_managed(uintptr_t start);

void host_memory_count_losses(void);
