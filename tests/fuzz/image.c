/* libFuzzer's target for the readers of fat binaries and of the PTX in cubins. */
#include "ptx/image.h"

#include "support/fuzz.h"
#include "support/images.h"

static const struct image_choice CHOICE = {90, 90};
static struct ptx_module module;

static void read_image(void *image) { image_read(&module, *(struct bytes *)image, CHOICE); }

static size_t count_units(struct bytes image) {
    module = (struct ptx_module){0};
    size_t count = arena_try(&module.arena, read_image, &image) ? 0 : module.unit_count;
    arena_free(&module.arena);
    return count;
}

static void seed(struct bytes image) {
    REQUIRE(count_units(image) == 1);
    fuzz_seed(image.start, image.size);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    images_each_seed(seed);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct bytes image = {bytes, size};
    bool may_have_ptx = image_has_ptx(image, &CHOICE, false);
    REQUIRE(may_have_ptx || !count_units(image));
    REQUIRE(!may_have_ptx || image_has_ptx(image, NULL, false));
    if (may_have_ptx) count_units(image);
    return 0;
}
