/* The images from which the program's modules and libraries were loaded. Never call these under the lock. */
#pragma once

#include <sys/queue.h>

#include "process/call.h"
#include "ptx/image.h"

/* The variants of the handler of loads. */
enum { LOADS_FILE = 1, LOADS_LIBRARY = 2 };

/* It lasts until it is unloaded, or its context ends, which NOTICE_UNLOADED tells. */
struct module_code {
    void *handle;
    const void *in_place; /* the image, if it is part of a loaded file */
    struct module_image {
        struct bytes bytes;
        bool is_linked;
    } * copies; /* or else, under needs.code, its parts that have PTX */
    size_t copy_count;
    bool has_ptx;                  /* of one that is not in place */
    bool is_cut_short;             /* a copy found no room */
    const struct context *context; /* null for a library, which every context can use */
    LIST_HEAD(, handle) handles;   /* for modules.c */
};

int modules_on_load(struct call *call);
int modules_on_unload(struct call *call);

/* The handlers of cuLibraryGetModule and cuKernelGetFunction, after which a library's kernels have other handles. */
int modules_on_get_module(struct call *call);
int modules_on_get_function(struct call *call);

void modules_end_with(const struct call *call, const struct context *context);

/* That of a CUmodule or a CUlibrary. Null if the load was not seen. */
const struct module_code *modules_of_handle(void *handle);

/* `function` is what kernels_function gives for `handle`. Null if the load was not seen. */
const struct module_code *modules_find(void *handle, void *function);

struct image_choice modules_choice(void *function);

void modules_each_image(const struct module_code *code, image_visitor *visit, void *data);

/* Whether the kernel is known to have the PTX from which it was made. */
bool modules_have_ptx(void *handle, void *function);

/* For state/links.c: adds a copy of an image if it has PTX, and frees all copies. */
void modules_keep_copy(struct bytes image, bool is_linked, void *code);
void modules_drop_copies(struct module_code *code);
