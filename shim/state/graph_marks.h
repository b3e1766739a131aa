/* Marks inside graphs. While a graph is being instantiated, each of its nodes has one node before it
 * that writes "started" and one after it that writes "ended". The program's own graph gets them for that moment only.
 */
#pragma once

#include "state/graph.h"
#include "state/streams.h"

struct graph_marks {
    struct context *owner; /* of the page; null if no marks were added */
    void **nodes;
    void **added; /* two for each node */
    size_t node_count;
};

/* Never call these two under the lock. `graph` gets the edges, and can be null. Removing takes marks that were not
 * added, too. */
struct graph_marks graph_marks_add(void *source, struct graph *graph);
void graph_marks_remove(struct graph_marks *marks);

/* If `*node` is a mark, it becomes the program's node that the mark belongs to. `node` can be null. */
void graph_marks_hide(const struct graph_marks *marks, void **node);

/* Call these two under the lock. The first comes before each launch of a graph, which has this position. */
void graph_marks_before_launch(const struct graph *graph, struct stream *stream, uint64_t position);

enum node_state {
    NODE_IS_CLEARED,
    NODE_IS_RUNNING,
    NODE_ENDED_BESIDE, /* a running one that did not wait for it */
};

/* The state of each node of the launch at this position, in scratch memory. Null if the marks do not tell. */
const enum node_state *graph_marks_read(const struct graph *graph, const struct stream *stream, uint64_t position);
