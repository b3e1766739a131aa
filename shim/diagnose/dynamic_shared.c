#include "diagnose/dynamic_shared.h"

#include "ptx/program.h"
#include "stack/names.h"
#include "state/modules.h"

struct search {
    const struct kernel *kernel;
    const struct kernel_source *source;
    struct ptx_module module;
    struct phrase array; /* empty until it is found */
};

static void read_image(struct bytes image, bool is_linked, void *data) {
    struct search *search = data;
    if (!is_linked || !search->module.unit_count) image_read(&search->module, image, search->source->choice);
}

static void find_array(void *data) {
    struct search *search = data;
    modules_each_image(&(struct module_code){.in_place = search->source->image}, read_image, search);
    const struct ptx_symbol *kernel = ptx_module_kernel(&search->module, search->kernel->symbol);
    const struct ptx_program *program = kernel ? ptx_program_of(&search->module.arena, &search->module, kernel) : NULL;
    for (size_t i = 0; program && i < program->variable_count; i++) {
        const struct ptx_variable *variable = program->variables[i];
        if (variable->space == SPACE_SHARED && variable->is_extern)
            search->array = phrase("%s", names_signature(variable->name));
    }
}

bool explain_no_dynamic_shared(const struct faulted_launch *launch, struct explanation *explanation) {
    const struct work *work = launch->work;
    struct search search = {.kernel = work->kernel, .source = kernel_source(work->kernel)};
    if (work->shape.shared_bytes || !search.source) return false;
    arena_try(&search.module.arena, find_array, &search);
    arena_free(&search.module.arena);
    if (!search.array.chars[0]) return false;
    struct phrase who = launch->is_guilty
                            ? phrase("the kernel")
                            : phrase("suspect %s", names_shortened(names_function(work->kernel->signature)));
    explanation->likelihood = launch->is_guilty ? "likely" : "possible";
    explain_as(explanation, CAUSE_SHARED_MEMORY,
               "%s uses the extern __shared__ array %s, but its launch gives it 0 bytes of dynamic shared memory; that "
               "is %s cause, unless the launch never comes to that array",
               who.chars, search.array.chars, launch->is_guilty ? "the likely" : "a possible");
    return explain_hint(explanation, "pass the array's size in bytes third: <<<blocks, threads, bytes>>>");
}
