/* In strict mode, marks inside graphs. While a graph is being instantiated, each of its nodes has one node before it
 * that writes "started" and one after it that writes "ended". The program's own graph gets them for that moment only.
 */
#pragma once

#include "track/graph.h"
#include "track/streams.h"

struct graph_marks {
    struct context *owner; /* of the page; null if no marks were added */
    void **nodes;
    void **added; /* two for each node */
    size_t node_count;
};

/* Never call these two under the lock. Removing takes marks that were not added, too. */
struct graph_marks graph_marks_add(void *source);
void graph_marks_remove(struct graph_marks *marks);

/* If `*node` is a mark, it becomes the program's node that the mark belongs to. `node` can be null. */
void graph_marks_hide(const struct graph_marks *marks, void **node);

/* Call these two under the lock. The first comes before each launch of a graph, which has this position. */
void graph_marks_before_launch(const struct graph *graph, struct stream *stream, uint64_t position);

/* False if the marks show that the item is not running in the launch at this position. */
bool graph_marks_may_run(const struct graph *graph, const struct graph_item *item, const struct stream *stream,
                         uint64_t position);
