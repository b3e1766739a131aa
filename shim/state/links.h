/* What the driver's linker was given, under needs.code. The cubin that it makes has no PTX, so the inputs are found
 * again by that cubin's bytes. Never call these under the lock. */
#pragma once

#include "process/call.h"
#include "ptx/image.h"

/* The variant of the first is LOADS_FILE or 0. */
int links_on_add(struct call *call);
int links_on_complete(struct call *call);
int links_on_destroy(struct call *call);

/* Visits the inputs from which this image was linked, if it is one of the last that were. */
void links_each_input(struct bytes image, image_visitor *visit, void *data);
