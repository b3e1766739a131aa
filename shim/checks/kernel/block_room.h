/* Lays out the struct block_room of a launch. Never call these under the lock. */
#pragma once

#include "checks/kernel/targets.h"

#define NO_ROOM_FOR_CELLS "the memory for shadows is full"

/* Call it as the check starts. */
void block_room_start(void);

/* False if the launch leaves too little shared memory. `original` is the CUfunction. */
bool block_room_choose(struct twin *twin, void *original, const struct wish *wish, struct block_room *room);

/* Gives it slots of global memory if it needs them. False if there are none, so that it goes without racecheck. Call it
 * inside device_begin_work. */
bool block_room_find_slots(const struct twin *twin, struct device *device, const struct launch_shape *shape,
                           struct block_room *room);

/* Call it while no work can use the slots. */
void block_room_drop_slots(struct device *device);
