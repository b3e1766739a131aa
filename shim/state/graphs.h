/* The executable graphs. A launch runs a graph as it was then, so each change makes a new version, and old ones are
 * kept, up to a bound, while a launch of theirs may still run. */
#pragma once

#include "state/graph.h"
#include "state/launch.h"

/* The variants of the handlers below. */
enum flags_form { FLAGS_NONE, FLAGS_BY_VALUE, FLAGS_IN_PARAMS };
enum node_form { SETS_KERNEL, SETS_CHILD, SETS_ANY };

int graphs_on_instantiate(struct call *call);
int graphs_on_update(struct call *call);
int graphs_on_set_node(struct call *call);
int graphs_on_destroy(struct call *call);

/* Of a call that instantiates a graph. */
uint64_t graphs_flags(const struct call *call);
bool graphs_is_for_device_launch(const struct call *call);

/* Call the first before submit_begin, and the second after it. */
void graphs_identify(struct launch *launch);
void graphs_before_launch(struct launch *launch);

/* Call it after the real call, before submit_accept or submit_refuse. The result can lack a slot. */
struct token graphs_after_launch(const struct launch *launch, bool is_accepted);

/* Null if it is not known. Hold the lock for as long as you use the result. */
struct graph *graphs_get(void *handle);
const struct graph *graphs_version(uint64_t version);
