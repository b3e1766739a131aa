#include "state/handle_calls.h"

#include "api/memory_abi.h"
#include "state/allocation_calls.h"
#include "state/captures.h"
#include "state/events.h"
#include "state/graph_sites.h"
#include "state/graphs.h"
#include "state/modules.h"
#include "state/stream_ends.h"

static void read_pool(const struct call *call, struct handle_record *record) {
    if (strcmp(call_name(call), "cuMemPoolCreate") != 0) {
        record->parent = (uint32_t)call_word(call, 1);
        return;
    }
    const struct pool_properties *properties = call_pointer(call, 1);
    record->parent = properties->location_type == LOCATION_DEVICE ? (uint64_t)properties->gpu : UINT64_MAX;
    record->flags = (uint32_t)properties->handle_types;
    record->size = properties->size_max;
}

static void read_details(const struct call *call, struct handle_record *record) {
    switch (record->kind) {
    case HANDLE_EVENT:
        record->flags = (uint32_t)call_word(call, 1);
        break;
    case HANDLE_MIPMAP:
        record->size = (uint32_t)call_word(call, 2);
        break;
    case HANDLE_EXECUTABLE:
        record->flags = (uint32_t)graphs_flags(call);
        record->parent = call_word(call, 1);
        break;
    case HANDLE_LIBRARY:
        record->parent = call->hook->variant & LOADS_FILE ? 0 : call_word(call, 1);
        break;
    case HANDLE_KERNEL:
        record->parent = call_word(call, 1);
        break;
    case HANDLE_POOL:
        read_pool(call, record);
        break;
    case HANDLE_PHYSICAL:
        if (call_pointer(call, 2))
            record->flags = (uint32_t)((const struct physical_memory *)call_pointer(call, 2))->handle_types;
        record->size = call_word(call, 1);
        break;
    case HANDLE_RESERVATION:
        record->size = call_word(call, 1);
        break;
    default:
        break;
    }
}

/* A runtime loads code by itself, thousands of times, and the program never gets those handles. */
static bool is_runtimes_own(const struct call *call, enum handle_kind kind) {
    return kind >= HANDLE_MODULE && kind <= HANDLE_KERNEL && call->outermost->hook->function->major != API_DRIVER &&
           !starts_with(call_name(call->outermost), "cudaLibrary");
}

/* Returns the code. */
static int add(const struct call *call, enum handle_kind kind, const uint64_t *result, int code) {
    if (code != CODE_SUCCESS || !result || !*result) return code;
    if (is_runtimes_own(call, kind)) {
        handles_forget(kind, *result);
        return code;
    }
    bool has_context = kind <= HANDLE_MODULE || kind == HANDLE_EXECUTABLE;
    struct handle_record record = {
        .value = *result,
        .kind = kind,
        .owner = has_context ? contexts_allocating() : NULL,
        .thread = pthread_self(),
        .created_by = call_name(call->outermost),
        .created = kind == HANDLE_KERNEL ? (struct site){0} : site_of(call, NULL),
    };
    read_details(call, &record);
    handles_add(record);
    return code;
}

static int create(struct call *call, enum handle_kind kind, call_handler *make_it) {
    return add(call, kind, call_pointer(call, 0), make_it(call));
}

static int destroy(struct call *call, enum handle_kind kind, call_handler *destroy_it) {
    if (is_runtimes_own(call, kind)) return destroy_it(call);
    struct handle_record before = handles_destroy(kind, call_word(call, 0), allocation_calls_release(call));
    int code = destroy_it(call);
    if (code != CODE_SUCCESS) handles_restore(&before);
    return code;
}

int handle_calls_on_create(struct call *call) { return create(call, call->hook->variant, call_real); }
int handle_calls_on_destroy(struct call *call) { return destroy(call, call->hook->variant, call_real); }
int handle_calls_on_destroy_event(struct call *call) { return destroy(call, HANDLE_EVENT, events_on_destroy); }
int handle_calls_on_destroy_stream(struct call *call) { return destroy(call, HANDLE_STREAM, stream_ends_on_destroy); }
int handle_calls_on_clone(struct call *call) { return create(call, HANDLE_GRAPH, graph_sites_on_clone); }
int handle_calls_on_destroy_graph(struct call *call) { return destroy(call, HANDLE_GRAPH, graph_sites_on_destroy); }
int handle_calls_on_instantiate(struct call *call) { return create(call, HANDLE_EXECUTABLE, graphs_on_instantiate); }
int handle_calls_on_destroy_executable(struct call *call) {
    return destroy(call, HANDLE_EXECUTABLE, graphs_on_destroy);
}

static enum handle_kind kind_of_code(const struct call *call) {
    return call->hook->variant & LOADS_LIBRARY ? HANDLE_LIBRARY : HANDLE_MODULE;
}

int handle_calls_on_load(struct call *call) { return create(call, kind_of_code(call), modules_on_load); }
int handle_calls_on_unload(struct call *call) { return destroy(call, kind_of_code(call), modules_on_unload); }

int handle_calls_on_update(struct call *call) {
    struct handle_record record;
    int code = graphs_on_update(call);
    if (code != CODE_SUCCESS || !handles_find_live(HANDLE_EXECUTABLE, call_word(call, 0), &record)) return code;
    if (record.parent != call_word(call, 1)) record.parent = 0;
    handles_restore(&record);
    return code;
}

int handle_calls_on_capture_into(struct call *call) {
    uint64_t graph = args_named(call->hook->function, call->args, "hGraph");
    return add(call, HANDLE_SUBGRAPH, &graph, captures_on_begin(call));
}

int handle_calls_on_end_capture(struct call *call) {
    struct handle_record record;
    const uint64_t *graph = call_pointer(call, 1);
    int code = captures_on_end(call);
    if (code != CODE_SUCCESS || !graph || !handles_find_live(HANDLE_SUBGRAPH, *graph, &record))
        return add(call, HANDLE_GRAPH, graph, code);
    handles_forget(HANDLE_SUBGRAPH, *graph);
    return code;
}

/* A child graph can be moved into its parent, and then ends with that. */
int handle_calls_on_add_node(struct call *call) {
    int code = graph_sites_on_add_node(call);
    if (code != CODE_SUCCESS) return code;
    const struct graph_node *node = (const void *)args_named(call->hook->function, call->args, "nodeParams");
    if (node->type == NODE_CHILD_GRAPH) handles_forget(HANDLE_GRAPH, (uintptr_t)node->child);
    bool has_bodies = node->type == NODE_CONDITIONAL && node->conditional.bodies;
    for (unsigned i = 0; has_bodies && i < node->conditional.body_count; i++)
        handles_forget(HANDLE_GRAPH, (uintptr_t)node->conditional.bodies[i]);
    return code;
}

int handle_calls_on_get_child(struct call *call) {
    return add(call, HANDLE_SUBGRAPH, call_pointer(call, 1), call_real(call));
}

static int borrow(struct call *call, enum handle_kind kind, call_handler *get_it) {
    int code = get_it(call);
    const uint64_t *result = call_pointer(call, 0);
    if (code == CODE_SUCCESS && result) handles_forget(kind, *result);
    return code;
}

int handle_calls_on_borrow(struct call *call) { return borrow(call, call->hook->variant, call_real); }
int handle_calls_on_get_function(struct call *call) { return borrow(call, HANDLE_KERNEL, modules_on_get_function); }
int handle_calls_on_get_module(struct call *call) { return borrow(call, HANDLE_MODULE, modules_on_get_module); }
