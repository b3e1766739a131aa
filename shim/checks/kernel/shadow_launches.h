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

/* What a node of a graph does at each launch. */
struct reached {
    struct shadow_write *writes; /* from malloc */
    size_t count;
    enum node_effect { WRITES_BYTES, WRITES_OBJECTS, STORES_POINTERS, MARKS_WRITES } effect;
    bool is_everything;
    bool may_write_any;    /* with marks, as through a pointer that it loads */
    struct transfer *copy; /* from malloc, if it can be one within the GPU */
};

struct reached shadow_launches_list(const struct reaching *reach);
struct reached shadow_launches_list_transfer(const struct transfer *transfer);

/* Gives the object with unwritten bytes that such a node copies from, if it copies to one that nothing has written. */
bool shadow_launches_find_source(const struct reached *reached, const struct stream *stream,
                                 struct written_span *source);

/* Whether the node can write to those bytes of an object to which memory holds no pointer. */
bool shadow_launches_may_write(const struct reached *reached, struct written_span bytes);

/* Call the rest inside device_begin_work. The first takes the place of the second for a copy with a source that no node
 * writes, and the third lists and applies at once. */
void shadow_launches_carry(const struct reached *reached, struct shadow_queue queue);
void shadow_launches_apply(const struct reached *reached, struct shadow_queue queue);
void shadow_launches_reach(const struct reaching *reach);

/* Fills the block's views and table, by its bounds. Returns whether any has changed. */
bool shadow_launches_prepare(const struct rewritten *twins, const struct root_values *values, struct shadow_queue queue,
                             struct launch_block *block);
