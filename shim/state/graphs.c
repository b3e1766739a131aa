#include "state/graphs.h"

#include <stdlib.h>

#include "process/fork_guard.h"
#include "process/lock.h"
#include "state/driver_log.h"
#include "state/graph_marks.h"
#include "state/refusals.h"
#include "util/map.h"

enum { OLD_VERSIONS_MAX = 1024, OLD_ITEMS_MAX = 8192 };

static struct map by_handle, by_version;
static uint64_t last_version;

static struct {
    struct graph *oldest, *newest;
    size_t versions, items;
} old;

struct graph *graphs_get(void *handle) {
    return map_get(&by_handle, (uintptr_t)handle);
}

const struct graph *graphs_version(uint64_t version) { return map_get(&by_version, version); }

static bool may_be_running(const struct graph *graph) {
    struct history *history = graph->last_launch.history;
    if (history) history_read_progress(history);
    return history && history_cleared(history) < graph->last_launch.position;
}

static void drop_old_versions(void) {
    for (struct graph *graph; (graph = old.oldest); graph_free(graph)) {
        bool too_many = old.versions > OLD_VERSIONS_MAX || (old.items > OLD_ITEMS_MAX && old.versions > 1);
        if (!too_many && may_be_running(graph)) return;
        old.oldest = graph->next;
        old.versions--;
        old.items -= graph->count;
        map_take(&by_version, graph->version);
    }
}

/* It takes a graph that no handle leads to, or null. */
static void retire(struct graph *graph) {
    if (!graph) return;
    map_put(&by_version, graph->version, graph);
    graph->next = NULL;
    *(old.oldest ? &old.newest->next : &old.oldest) = graph;
    old.newest = graph;
    old.versions++;
    old.items += graph->count;
    drop_old_versions();
}

static void give_new_version(struct graph *graph) {
    graph->version = ++last_version;
    graph->last_launch = (struct point){0};
    map_put(&by_version, graph->version, graph);
}

static void install(void *handle, struct graph *graph, const struct graph_marks *marks) {
    lock_acquire();
    retire(map_take(&by_handle, (uintptr_t)handle));
    if (graph && map_put(&by_handle, (uintptr_t)handle, graph)) {
        graph->marked_in = marks->owner;
        graph->marked_nodes = marks->node_count;
        give_new_version(graph);
    } else {
        graph_free(graph);
    }
    lock_release();
}

uint64_t graphs_flags(const struct call *call) {
    if (call->hook->variant == FLAGS_IN_PARAMS && call_pointer(call, 2)) return *(uint64_t *)call_pointer(call, 2);
    return call->hook->variant == FLAGS_BY_VALUE ? call_word(call, 2) : 0;
}

bool graphs_is_for_device_launch(const struct call *call) { return graphs_flags(call) & INSTANTIATE_FOR_DEVICE_LAUNCH; }

int graphs_on_instantiate(struct call *call) {
    void *source = call_pointer(call, 1);
    struct graph *graph = graph_read(source);
    bool wants_marks = needs.graph_marks && graph && graph->count > 1;
    struct graph_marks marks = {0};
    if (wants_marks && !graph->refuses_marks && !graphs_is_for_device_launch(call))
        marks = graph_marks_add(source, graph);

    size_t log_length = driver_log_length();
    int code = call_real(call);
    graph_marks_remove(&marks);
    if (code != CODE_SUCCESS && marks.owner) {
        marks.owner = NULL;
        driver_log_rewind(log_length);
        code = call_real(call);
    }
    if (code != CODE_SUCCESS) {
        graph_free(graph);
        return code;
    }
    if (graph) graph->repeats |= graphs_is_for_device_launch(call);
    install(*(void **)call_pointer(call, 0), graph, &marks);
    return code;
}

/* A refused update names the nodes that differ. */
static void hide_marks(const struct call *call, const struct graph_marks *marks) {
    struct graph_update_result *result = call_pointer(call, 2);
    if (args_index(call->hook->function, "resultInfo") < 0) {
        graph_marks_hide(marks, call_pointer(call, 2));
    } else if (result) {
        graph_marks_hide(marks, &result->node);
        graph_marks_hide(marks, &result->from_node);
    }
}

/* An update takes only a graph of the same shape, so it gets marks if the first one had them. */
int graphs_on_update(struct call *call) {
    lock_acquire();
    const struct graph *before = graphs_get(call_pointer(call, 0));
    bool has_marks = before && before->marked_in;
    bool repeats = !before || before->repeats;
    lock_release();

    struct graph *graph = graph_read(call_pointer(call, 1));
    struct graph_marks marks = {0};
    if (has_marks && !(graph && graph->refuses_marks)) marks = graph_marks_add(call_pointer(call, 1), graph);
    int code = call_real(call);
    if (code == CODE_GRAPH_UPDATE_REFUSED) hide_marks(call, &marks);
    graph_marks_remove(&marks);
    if (graph) graph->repeats |= repeats;
    if (code == CODE_SUCCESS) {
        install(call_pointer(call, 0), graph, &marks);
    } else {
        graph_free(graph);
    }
    return code;
}

static void replace_node(const struct call *call, struct graph *part, bool is_child) {
    lock_acquire();
    struct graph *graph = graphs_get(call_pointer(call, 0));
    if (graph && graph->last_launch.history) {
        map_take(&by_version, graph->version);
        if (may_be_running(graph)) retire(graph_copy(graph));
        give_new_version(graph);
    }
    if (graph) graph_replace_node(graph, call_pointer(call, 1), part, is_child);
    lock_release();
    graph_free(part);
}

int graphs_on_set_node(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) {
        refusals_note_node(call);
        return code;
    }
    enum node_form form = call->hook->variant;
    const struct graph_node *any = call_pointer(call, 2);
    if (form == SETS_KERNEL || (form == SETS_ANY && any->type == NODE_KERNEL)) {
        const struct kernel_node *params = form == SETS_ANY ? &any->kernel : call_pointer(call, 2);
        replace_node(call, graph_read_kernel(params, site_of(call, NULL)), false);
    } else if (form == SETS_CHILD || any->type == NODE_CHILD_GRAPH) {
        replace_node(call, graph_read(form == SETS_ANY ? any->child : call_pointer(call, 2)), true);
    }
    return code;
}

int graphs_on_destroy(struct call *call) {
    lock_acquire();
    retire(map_take(&by_handle, call_word(call, 0)));
    lock_release();
    return call_real(call);
}

NOINLINE void graphs_identify(struct launch *launch) {
    lock_acquire();
    const struct graph *graph = graphs_get(launch->handle);
    launch->work.graph = graph ? graph->version : 0;
    launch->records_event = !graph || graph->records_events;
    lock_release();
}

static bool has_tokens(const struct graph *graph, const struct launch *launch) {
    return graph && !graph->repeats && !graph->is_incomplete && progress_of_graphs_is_on &&
           submit_takes_token(&launch->submission);
}

/* CUDA runs the launches of one graph one after the other, so the last stands for them all. */
NOINLINE void graphs_before_launch(struct launch *launch) {
    struct stream *stream = launch->submission.stream;
    uint64_t position = launch->submission.position;
    lock_acquire();
    struct graph *graph = graphs_get(launch->handle);
    if (graph && stream) graph->last_launch = (struct point){&stream->history, position + 1};
    if (needs.graph_marks) graph_marks_before_launch(graph, stream, position);
    launch->search = has_tokens(graph, launch) ? graph_token_search(&graph->tokens, launch->handle) : NULL;
    lock_release();
}

NOINLINE struct token graphs_after_launch(const struct launch *launch, bool is_accepted) {
    struct token token = {0};
    lock_acquire();
    struct graph *graph = graphs_get(launch->handle);
    if (is_accepted && has_tokens(graph, launch)) {
        bool is_one_kernel = graph->node_count == 1 && graph->count == 1 && graph->items->work.kind == WORK_KERNEL;
        token = graph_token_take(&graph->tokens, launch->search, launch->submission.stream, is_one_kernel);
    }
    lock_release();
    free(launch->search);
    return token;
}

/* A child can destroy a graph, and must not read the histories of its parent's streams. */
static void forget_all(void) {
    by_handle = by_version = (struct map){0};
    memset(&old, 0, sizeof old);
}

IN_FORKED_CHILD(forget_all)
