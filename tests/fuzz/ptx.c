/* libFuzzer's target for the parser of PTX, and for all the passes of the rewriter. */
#include <stdlib.h>

#include "checks/kernel/rewrite.h"
#include "ptx/image.h"
#include "support/fuzz.h"
#include "support/images.h"

enum { ALL_CHECKS = 2 * REWRITE_NANS - 1 };

static struct ptx_module module;

static void read_text(void *text) { ptx_module_add(&module, *(struct bytes *)text, (struct bytes){0}); }

static size_t count_rewritten(struct bytes input, unsigned checks) {
    size_t count = 0;
    module = (struct ptx_module){0};
    const struct ptx_unit *unit = arena_try(&module.arena, read_text, &input) ? NULL : module.units[0];
    for (size_t i = 0; unit && i < unit->function_count; i++) {
        if (!unit->functions[i]->is_kernel) continue;
        struct rewritten rewritten;
        char *text;
        struct rewrite_request request = {.module = &module,
                                          .kernel = unit->functions[i],
                                          .is_for_graph = input.size % 2,
                                          .registers_max = 32,
                                          .registers_if_free = 40,
                                          .block = {16, 4, 1},
                                          .checks = checks,
                                          .shared_times = 20};
        const char *failure = rewrite_kernel(request, &rewritten, &text);
        REQUIRE(failure ? !text : strstr(text, "cudacheck_launch") != NULL);
        count += !failure;
        free(text);
        arena_free(&rewritten.arena);
    }
    arena_free(&module.arena);
    return count;
}

static void seed_units(void *image) {
    image_read(&module, *(struct bytes *)image, (struct image_choice){90, 90});
    for (size_t i = 0; i < module.unit_count; i++) fuzz_seed(module.units[i]->text, strlen(module.units[i]->text));
}

static void seed(struct bytes image) {
    module = (struct ptx_module){0};
    REQUIRE(!arena_try(&module.arena, seed_units, &image));
    arena_free(&module.arena);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    REQUIRE(count_rewritten((struct bytes){(const uint8_t *)SEED_PTX, strlen(SEED_PTX)}, ALL_CHECKS) == 1);
    images_each_seed(seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    count_rewritten((struct bytes){bytes, size}, ALL_CHECKS);
    count_rewritten((struct bytes){bytes, size}, 1 + size % ALL_CHECKS);
    return 0;
}
