#include "checks/kernel/sources.h"

#include <stdlib.h>

#include "process/module.h"
#include "stack/known_libraries.h"
#include "util/map.h"

static const char NOT_BUILT[] =
    "there is no PTX for this GPU; build with -lineinfo, as NVCC_APPEND_FLAGS=-lineinfo does";
static const char NOT_SHIPPED[] = "the library that has it comes without PTX for this GPU";
static const char NOT_GIVEN[] =
    "it was loaded without its PTX; if it is yours, compile it with -lineinfo (for CuPy, set CUPY_COMPILE_WITH_PTX=1; "
    "for JAX, XLA_FLAGS=--xla_gpu_generate_line_info=true; for Triton, unset TRITON_DISABLE_LINE_INFO)";

struct source {
    struct source *next; /* of the same code */
    const struct module_code *code;
    struct image_choice choice;
    struct ptx_module module;
    const char *failure;
};

static struct map by_code;

/* What was linked has only copies of the objects' PTX, so it counts where they have none. */
static void read_image(struct bytes image, bool is_linked, void *data) {
    struct source *source = data;
    if (!is_linked || !source->module.unit_count) image_read(&source->module, image, source->choice);
}

static void read_images(void *source) { modules_each_image(((struct source *)source)->code, read_image, source); }

static struct source *source_of(const struct module_code *code, struct image_choice choice) {
    struct source *first = map_get(&by_code, (uintptr_t)code);
    struct source *source = first;
    while (source && memcmp(&source->choice, &choice, sizeof choice) != 0) source = source->next;
    if (source || !(source = malloc(sizeof *source))) return source;
    if (!map_put(&by_code, (uintptr_t)code, source)) {
        free(source);
        return NULL;
    }
    *source = (struct source){first, code, .choice = choice};
    source->failure = code->is_cut_short ? ARENA_NO_MEMORY : arena_try(&source->module.arena, read_images, source);
    if (source->failure) arena_free(&source->module.arena);
    return source;
}

static const char *why_missing(const struct module_code *code) {
    struct module file;
    if (!code->in_place || !module_at((uintptr_t)code->in_place, &file)) return NOT_GIVEN;
    return library_traits(file.name) & LIBRARY_KNOWN ? NOT_SHIPPED : NOT_BUILT;
}

const char *sources_find(const struct module_code *code, struct image_choice choice, const char *symbol,
                         struct ptx_module **module, const struct ptx_symbol **kernel) {
    struct source *source = source_of(code, choice);
    if (!source || source->failure) return source ? source->failure : ARENA_NO_MEMORY;
    *module = &source->module;
    *kernel = ptx_module_kernel(*module, symbol);
    const char *target = *kernel ? (*kernel)->unit->target : "";
    return starts_with(target, "sm_") && strtoul(target + strlen("sm_"), NULL, 10) == choice.ptx ? NULL
                                                                                                 : why_missing(code);
}

void sources_forget(const struct module_code *code) {
    for (struct source *next = map_take(&by_code, (uintptr_t)code), *source; (source = next); free(source)) {
        next = source->next;
        arena_free(&source->module.arena);
    }
}
