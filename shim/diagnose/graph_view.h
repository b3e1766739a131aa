/* The nodes of a live graph. A node that the program passes is looked for among these before the driver is asked about
 * it. */
#pragma once

#include "diagnose/bad_handles.h"

struct graph_view {
    struct handle_record record;
    void **nodes;
    size_t count;
};

/* False, with nothing to close, unless the graph is known to be alive. */
bool graph_view_open(uint64_t graph, struct graph_view *view);
void graph_view_close(struct graph_view *view);

/* The same for the graph that has the node, among the last that this thread has created. */
bool graph_view_open_around(void *node, struct graph_view *view);

/* The count if it is none of them. */
size_t graph_view_index(const struct graph_view *view, const void *node);

/* The first node of one of these types, a bit for each; or null. */
void *graph_view_find(const struct graph_view *view, unsigned types);

/* "the memset node added at main (add.cu:27)", or "the empty node 3". */
struct phrase graph_view_name(const struct graph_view *view, void *node);

/* "memset" */
const char *graph_type_name(int type);
