/* Hands the launch's number and tables down to each function, with the last call that the user wrote. So an access in
 * one of CUDA's own functions, such as atomicAdd under -G, has the user's line. */
#include "checks/kernel/device_abi.h"
#include "checks/kernel/passes.h"
#include "checks/kernel/yields.h"
#include "coredump/location.h"

const char *pass_launch_field(struct pass *pass, struct arena_text *code, size_t offset, unsigned bits) {
    const char *place = "cudacheck_launch";
    if (pass->request->is_for_graph) place = COMPUTE(pass, code, 64, "ld.param.u64", "[%s]", place);
    return ptx_compute(pass->function, code, ptx_kind_for(bits),
                       TEXT(pass, "ld.%s.u%u", pass->request->is_for_graph ? "global.nc" : "param", bits), "[%s+%zu]",
                       place, offset);
}

const char *pass_launch(struct pass *pass, struct arena_text *code) {
    if (!pass->function->symbol->is_kernel) return "%cudacheck_launch";
    return pass_launch_field(pass, code, offsetof(struct launch_block, launch), 32);
}

const char *pass_table(struct pass *pass, struct arena_text *code) {
    if (!pass->function->symbol->is_kernel) return "%cudacheck_table";
    return pass_launch_field(pass, code, offsetof(struct launch_block, table), 64);
}

const char *pass_caller(const struct pass *pass) {
    return pass->function->symbol->is_kernel ? "0" : "%cudacheck_caller";
}

const char *pass_shadows(struct pass *pass, struct arena_text *code) {
    if (!pass->function->symbol->is_kernel) return "%cudacheck_shadows";
    return pass_launch_field(pass, code, offsetof(struct launch_block, shadows), 64);
}

const struct ptx_location *pass_users_line(const struct ptx_location *location) {
    while (location && location_is_in_toolkit(location->file)) location = location->caller;
    return location;
}

void pass_calls(struct pass *pass) {
    struct ptx_function *function = pass->function;
    bool has_shadows = pass->out->checks & REWRITE_UNWRITTEN;
    bool has_state = pass_has_state(pass);
    if (!function->symbol->is_kernel) {
        arena_add(function->arena, &function->more_parameters,
                  ", .reg .b32 %%cudacheck_launch, .reg .b64 %%cudacheck_table, .reg .b32 %%cudacheck_caller%s%s",
                  has_shadows ? ", .reg .b64 %cudacheck_shadows" : "",
                  has_state ? ", .reg .b32 %cudacheck_thread" : "");
    }
    FOR_EACH_INSTRUCTION(each, function) {
        if (!ptx_is(each, "call") || ptx_program_callee(pass->program, each) == pass->program->function_count) continue;
        struct arena_text *code = &each->before[VERSION_PLAIN];
        yield_before_call(pass, code);
        const char *caller = pass_users_line(each->location) ? pass_place(pass, each, NULL) : pass_caller(pass);
        const char *launch = pass_launch(pass, code);
        arena_add(function->arena, &each->more_arguments, ", %s, %s, %s", launch, pass_table(pass, code), caller);
        if (has_shadows) arena_add(function->arena, &each->more_arguments, ", %s", pass_shadows(pass, code));
        if (has_state) arena_add(function->arena, &each->more_arguments, ", %s", THREAD_STATE);
    }
}
