/* CUDA arrays, and the formats of their elements and of textures'. */
#pragma once

#include "api/array_abi.h"
#include "diagnose/bad_handles.h"

struct element {
    enum channel_kind kind;
    unsigned bits, channels; /* no bits for a format that is packed or compressed */
};

struct element element_of_runtime(const struct channel_format *format);
struct element element_of_driver(int format, unsigned channels);

static inline uint64_t element_bytes(struct element element) { return (uint64_t)element.bits / 8 * element.channels; }

/* These say so if CUDA has no such format. */
bool explain_runtime_format(const struct channel_format *format, struct explanation *explanation);
bool explain_driver_format(int format, unsigned channels, struct explanation *explanation);

struct known_array {
    struct handle_record record;
    struct array_shape shape;
    struct element element;
};

/* False unless the array is known to be alive. */
bool array_look_up(uintptr_t handle, struct known_array *array);
