/* The PTX in what the driver loads: a text, a cubin with a copy of its PTX, or a fat binary of those. NVIDIA documents
 * neither the fat binary nor that copy, so every field is checked before it is used. */
#pragma once

#include "ptx/module.h"

/* What the driver chose for a kernel, as 90 for sm_90. PTX for another target would be another program. */
struct image_choice {
    unsigned ptx, binary;
};

/* Calls `visit` for each image behind a pointer that the driver has accepted. With separate compilation those are the
 * objects, and then what was linked from them. */
typedef void image_visitor(struct bytes image, bool is_linked, void *data);
void image_each(const void *accepted, image_visitor *visit, void *data);

/* Whether the pointer leads to what nvcc puts around a fat binary, and not to an image itself. */
bool image_is_wrapper(const void *accepted);

/* Whether it can have PTX. It unpacks nothing, so with `surely` a compressed cubin does not count. `choice` can be
 * null, for any. */
bool image_has_ptx(struct bytes image, const struct image_choice *choice, bool surely);

/* Adds the units that it has. Call it inside arena_try of the module's arena. */
void image_read(struct ptx_module *module, struct bytes image, struct image_choice choice);
