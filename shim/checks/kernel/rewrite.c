#include "checks/kernel/rewrite.h"

#include "checks/kernel/device_abi.h"
#include "checks/kernel/plan.h"
#include "checks/kernel/yields.h"

enum { INSTRUCTIONS_MAX = 250000 };

static const char TOO_LONG[] = "it has more than 250,000 instructions";

/* The first that has activemask. */
enum { LEAST_PTX_VERSION = 602 };

extern const char mailbox_ptx[], report_ptx[], runtime_ptx[], footprint_ptx[], shadow_ptx[], small_cells_ptx[],
    clock_ptx[], slots_ptx[], cells_ptx[];

static const struct {
    void (*run)(struct pass *);
    unsigned check; /* that needs it, or 0 for all */
} passes[] = {
    {pass_joins, 0},
    {pass_variables, 0},
    {pass_room, 0},
    {pass_calls, 0},
    {pass_heap, REWRITE_BOUNDS},
    {pass_memcheck, REWRITE_BOUNDS},
    {pass_bounds, REWRITE_BOUNDS},
    {pass_footprint, REWRITE_FOOTPRINT},
    {pass_initcheck, REWRITE_UNWRITTEN},
    {pass_synccheck, REWRITE_BARRIERS},
    {pass_racecheck, REWRITE_RACES},
    {pass_nancheck, REWRITE_NANS},
    {pass_predicates, 0},
    {pass_gathering, 0},
    {pass_registers, 0},
    {pass_rounding, 0},
};

struct rewriting {
    struct rewrite_request request;
    struct arena arena;
    struct rewritten *out;
    const char *text;
};

size_t rewritten_block_size(const struct rewritten *rewritten) {
    size_t each = sizeof(struct bounds) + (rewritten->checks & REWRITE_UNWRITTEN ? sizeof(struct shadow_view) : 0);
    return sizeof(struct launch_block) + rewritten->root_count * each;
}

static void add_launch_block(const struct pass *kernel) {
    struct ptx_function *function = kernel->function;
    const struct rewritten *out = kernel->out;
    bool has_places = out->checks & ~(REWRITE_BOUNDS | REWRITE_FOOTPRINT);
    const char *parts[] = {
        out->checks != REWRITE_FOOTPRINT ? mailbox_ptx : "", has_places ? report_ptx : "",
        out->checks & REWRITE_BOUNDS ? runtime_ptx : "",     out->checks & REWRITE_FOOTPRINT ? footprint_ptx : "",
        out->checks & REWRITE_UNWRITTEN ? shadow_ptx : "",   out->room.has_small_cells ? small_cells_ptx : "",
        room_has_large_cells(&out->room) ? clock_ptx : "",   room_has_large_cells(&out->room) ? slots_ptx : "",
        room_has_large_cells(&out->room) ? cells_ptx : "",
    };
    arena_add(function->arena, &function->more_parameters, ",\n.param .align 8 .b8 cudacheck_launch[%zu]",
              kernel->request->is_for_graph ? sizeof(uint64_t) : rewritten_block_size(out));
    arena_add(function->arena, &kernel->program->preamble, ".visible .const .align 8 .b8 " MODULE_BLOCK "[%zu];\n",
              sizeof(struct module_block) + out->variable_count * sizeof(uint64_t));
    for (size_t i = 0; i < COUNT_OF(parts); i++) arena_add(function->arena, &kernel->program->preamble, "%s", parts[i]);
    if (out->checks != REWRITE_BOUNDS)
        kernel->program->version = (unsigned)max_u64(kernel->program->version, LEAST_PTX_VERSION);
}

/* In a loop, a spill costs more than fewer blocks at once do. Only the classes of a footprint show that no block waits.
 */
static bool may_lose_occupancy(const struct rewritten *out) {
    bool has_loop = false;
    for (size_t i = 0; i < out->class_count; i++) {
        if (out->classes[i].touch == TOUCH_POLL) return false;
        has_loop |= out->classes[i].repeats;
    }
    return has_loop && !(out->habits & HABIT_FENCES);
}

static void run_passes(void *data) {
    struct rewriting *rewriting = data;
    struct rewritten *out = rewriting->out;
    struct ptx_program *program =
        ptx_program_of(&rewriting->arena, rewriting->request.module, rewriting->request.kernel);
    size_t instructions = 0;
    for (size_t i = 0; i < program->function_count; i++) instructions += program->functions[i]->instruction_count;
    if (instructions > INSTRUCTIONS_MAX) arena_fail(program->arena, TOO_LONG);

    ARENA_PUSH(program->arena, out->sites, out->site_count)->function = "";
    ARENA_PUSH(program->arena, out->places, out->place_count)->function = "";
    struct arena_map places = {0};
    struct pass *all = arena_alloc(program->arena, program->function_count, sizeof *all);
    for (size_t i = 0; i < program->function_count; i++) {
        struct ptx_function *function = program->functions[i];
        all[i] = (struct pass){program,
                               out,
                               &rewriting->request,
                               &places,
                               all,
                               function,
                               .origins = origins_of(function),
                               .users = users_of(function)};
    }
    plan_checks(&all[program->function_count - 1]);
    for (size_t i = 0; i < program->function_count; i++) {
        for (size_t k = 0; k < COUNT_OF(passes); k++) {
            if (!passes[k].check || passes[k].check & out->checks) passes[k].run(&all[i]);
        }
    }
    add_launch_block(&all[program->function_count - 1]);
    const struct ptx_function *kernel = ptx_program_kernel(program);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        *ARENA_PUSH(program->arena, out->parameter_sizes, out->parameter_count) = kernel->parameters[i]->size;
    out->is_unchanged =
        !(out->checks & ~(REWRITE_RACES | REWRITE_BARRIERS)) && out->place_count == 1 && !room_is_needed(&out->room);
    out->is_unoptimized = rewriting->request.kernel->unit->is_unoptimized;
    out->bypasses_cache = rewriting->request.kernel->unit->bypasses_cache;
    out->may_lose_occupancy = may_lose_occupancy(out);
    out->registers_max = (unsigned)max_u64(rewriting->request.registers_max,
                                           out->may_lose_occupancy ? rewriting->request.registers_if_free : 0);
    program->registers_max = out->registers_max;
    rewriting->text = ptx_print(program);
}

static void *kept(struct rewritten *out, const void *items, size_t count, size_t size) {
    return count ? memcpy(arena_alloc(&out->arena, count, size), items, count * size) : NULL;
}

static const char *kept_text(struct rewritten *out, const char *text) {
    return text ? kept(out, text, strlen(text) + 1, 1) : NULL;
}

/* The passes build it in their own arena, which is far larger. */
static void keep_results(void *data) {
    struct rewritten *out = data;
    out->sites = kept(out, out->sites, out->site_count, sizeof *out->sites);
    out->places = kept(out, out->places, out->place_count, sizeof *out->places);
    out->parameter_sizes = kept(out, out->parameter_sizes, out->parameter_count, sizeof *out->parameter_sizes);
    out->roots = kept(out, out->roots, out->root_count, sizeof *out->roots);
    out->race_inputs = kept(out, out->race_inputs, out->race_input_count, sizeof *out->race_inputs);
    out->variables = kept(out, out->variables, out->variable_count, sizeof *out->variables);
    out->classes = kept(out, out->classes, out->class_count, sizeof *out->classes);
    out->shared_arrays = kept(out, out->shared_arrays, out->shared_array_count, sizeof *out->shared_arrays);
    for (size_t i = 0; i < out->site_count; i++) out->sites[i].variable = kept_text(out, out->sites[i].variable);
    for (size_t i = 0; i < out->place_count; i++) out->places[i].variable = kept_text(out, out->places[i].variable);
    for (size_t i = 0; i < out->shared_array_count; i++)
        out->shared_arrays[i].name = kept_text(out, out->shared_arrays[i].name);
}

const char *rewrite_kernel(struct rewrite_request request, struct rewritten *rewritten, char **text) {
    struct rewriting rewriting = {request, .out = rewritten};
    *rewritten = (struct rewritten){.checks = request.checks};
    memcpy(rewritten->block, LARGEST_BLOCK, sizeof LARGEST_BLOCK);
    const char *failure = ptx_module_try(request.module, &rewriting.arena, run_passes, &rewriting);
    if (!failure) failure = arena_try(&rewritten->arena, keep_results, rewritten);
    *text = failure ? NULL : strdup(rewriting.text);
    if (*text) yields_thin_out(*text);
    arena_free(&rewriting.arena);
    return failure || *text ? failure : ARENA_NO_MEMORY;
}
