/* What launches do to the objects of shadowed.h. A twin gets their shadows, and all that another kernel can reach
 * counts as written. Never call these under the lock. */
#pragma once

#include "checks/kernel/checked_launch.h"
#include "checks/kernel/shadow_transfers.h"
#include "state/submit.h"

/* Call it as the check starts. */
void shadow_launches_start(void);

struct reaching {
    const struct kernel *kernel;   /* or null */
    const struct rewritten *twins; /* null if the original runs */
    struct site site;
    struct launch_details details;
};

/* What a node of a graph does at each launch, unless it is a twin that marks its writes. */
struct reached {
    struct shadow_write *writes; /* from malloc */
    size_t count;
    enum { WRITES_BYTES, WRITES_OBJECTS, STORES_POINTERS } effect;
    bool is_everything;
};

struct reached shadow_launches_list(const struct reaching *reach);
struct reached shadow_launches_list_transfer(const struct transfer *transfer);

/* Call these three inside device_begin_work. The second lists and applies at once. */
void shadow_launches_apply(const struct reached *reached, struct shadow_queue queue);
void shadow_launches_reach(const struct reaching *reach);

/* Fills the block's views and table, by its bounds. Returns whether any has changed. */
bool shadow_launches_prepare(const struct rewritten *twins, const struct root_values *values, struct shadow_queue queue,
                             struct launch_block *block);
