/* A texture or a surface that cannot be made of its resource. */
#include <inttypes.h>

#include "api/memory_abi.h"
#include "diagnose/arrays.h"
#include "diagnose/explainers.h"
#include "diagnose/wrong_memory.h"

struct resource {
    int type;
    uintptr_t address;
    struct element element;
    size_t width, height, pitch; /* a linear one has its size in bytes for a width */
};

static bool is_in_memory(int type) { return type == RESOURCE_LINEAR || type == RESOURCE_PITCHED; }

/* False if it cannot be read, or once its format is explained. */
static bool read_resource(const struct failed_call *failed, struct resource *resource,
                          struct explanation *explanation) {
    if (failed->is_runtime) {
        struct runtime_resource given;
        if (!failed_read(failed, "pResDesc", &given, sizeof given)) return false;
        *resource = (struct resource){given.type,  given.address, element_of_runtime(&given.format),
                                      given.width, given.height,  given.pitch};
        return !is_in_memory(given.type) || !explain_runtime_format(&given.format, explanation);
    }
    struct driver_resource given;
    if (!failed_read(failed, "pResDesc", &given, sizeof given)) return false;
    *resource = (struct resource){given.type,  given.address, element_of_driver(given.format, given.channels),
                                  given.width, given.height,  given.pitch};
    return !is_in_memory(given.type) || !explain_driver_format(given.format, given.channels, explanation);
}

static bool explain_sampling(const struct failed_call *failed, struct element element,
                             struct explanation *explanation) {
    struct phrase type = !element.bits
                             ? phrase("of another type")
                             : phrase("%u-bit %s", element.bits, element.kind == CHANNEL_FLOAT ? "floats" : "integers");
    if (failed->code == CODE_INVALID_NORM) {
        explain_as(
            explanation, CAUSE_BAD_FORMAT,
            "readMode is cudaReadModeNormalizedFloat, which is for 8-bit and 16-bit integers, but the elements are %s",
            type.chars);
        return explain_hint(explanation, "set readMode to cudaReadModeElementType");
    }
    if (!element.bits || element.kind == CHANNEL_FLOAT) return false;
    explain_as(explanation, CAUSE_BAD_FORMAT,
               "linear filtering needs a texture that returns floats, but this returns %s", type.chars);
    return explain_hint(explanation, "set filterMode to cudaFilterModePoint, or %s",
                        element.bits < 32 ? "readMode to cudaReadModeNormalizedFloat" : "store floats");
}

static bool explain_too_long(const char *name, uint64_t length, const struct gpu *gpu, int attribute,
                             struct explanation *explanation) {
    int most = contexts_gpu_attribute(gpu, attribute);
    if (most <= 0 || length <= (uint64_t)most) return false;
    explain_as(explanation, CAUSE_BAD_VALUE,
               "%s is %" PRIu64 " elements, but this GPU takes at most %d for such a texture", name, length, most);
    return explain_hint(explanation, "split the data over several textures, or read it through a plain pointer");
}

static bool explain_pitch(const struct resource *resource, const struct gpu *gpu, struct explanation *explanation) {
    int alignment = contexts_gpu_attribute(gpu, DEVICE_PITCH_ALIGNMENT);
    if (alignment <= 0 || resource->pitch % (size_t)alignment == 0) return false;
    explain_as(explanation, CAUSE_MISALIGNED, "pitchInBytes is %zu, but this GPU needs a multiple of %d",
               resource->pitch, alignment);
    return explain_hint(explanation, "allocate the rows with cudaMallocPitch, and pass its pitch");
}

/* The driver does not look at what lies there, nor at how much. */
static bool explain_memory(const struct failed_call *failed, const struct resource *resource,
                           struct explanation *explanation) {
    const struct gpu *gpu = failed->gpu;
    struct pointer pointer = examine_pointer("devPtr", resource->address, explanation);
    int alignment = contexts_gpu_attribute(gpu, DEVICE_TEXTURE_ALIGNMENT);
    uint64_t each = element_bytes(resource->element);
    if (!resource->address) return explain_null_pointer("devPtr", &pointer, explanation);
    if (alignment > 0 && resource->address % (uintptr_t)alignment) {
        explain_as(explanation, CAUSE_MISALIGNED,
                   "devPtr is %" PRIuPTR " bytes past a multiple of %d, this GPU's alignment for textures",
                   resource->address % (uintptr_t)alignment, alignment);
        return explain_hint(explanation,
                            "start the texture at such a multiple, as cudaMalloc gives, and add the rest to the index");
    }
    if (!each) return false;
    if (resource->type == RESOURCE_LINEAR)
        return explain_too_long("the size", resource->width / each, gpu, DEVICE_LINEAR_1D_MAX, explanation);
    return explain_too_long("the width", resource->width, gpu, DEVICE_LINEAR_2D_MAX, explanation) ||
           explain_too_long("the height", resource->height, gpu, DEVICE_LINEAR_2D_MAX + 1, explanation) ||
           explain_pitch(resource, gpu, explanation);
}

static bool explain_surface(const struct failed_call *failed, const struct known_array *array,
                            struct explanation *explanation) {
    const char *flag = failed_spelling(failed, "cudaArraySurfaceLoadStore", "CUDA_ARRAY3D_SURFACE_LDST");
    if (array->shape.flags & ARRAY_FOR_SURFACES) return false;
    explanation->likelihood = "likely"; /* Hopper does without it */
    explain_as(explanation, CAUSE_MISSING_FLAG, "%s lacks the flag %s, which a surface needs",
               explain_handle(explanation, &array->record).chars, flag);
    return explain_hint(explanation, "create the array with %s", flag);
}

bool explain_texture(const struct failed_call *failed, struct explanation *explanation) {
    struct resource resource;
    struct known_array array;
    bool is_surface = strstr(failed->name, "Surf");
    if (!read_resource(failed, &resource, explanation)) return explanation->cause;
    if ((unsigned)resource.type > (is_surface ? RESOURCE_ARRAY : RESOURCE_PITCHED)) {
        explain_as(explanation, CAUSE_BAD_VALUE, "resType is %d, %s", resource.type,
                   is_surface ? "but a surface can only be made of an array" : "which is no type of resource");
        return explain_hint(explanation, "zero the struct, and then set resType and its part of res%s",
                            is_surface ? "; write to linear memory through a plain pointer" : "");
    }
    bool has_array = resource.type == RESOURCE_ARRAY && array_look_up(resource.address, &array);
    if (!is_in_memory(resource.type)) resource.element = has_array ? array.element : (struct element){0};
    if (failed->code == CODE_INVALID_FILTER || failed->code == CODE_INVALID_NORM)
        return explain_sampling(failed, resource.element, explanation);
    if (has_array) return is_surface && explain_surface(failed, &array, explanation);
    if (is_in_memory(resource.type)) return explain_memory(failed, &resource, explanation);
    return explain_unfit_handle(failed, "the resource's array",
                                resource.type == RESOURCE_ARRAY ? HANDLE_ARRAY : HANDLE_MIPMAP, resource.address,
                                explanation);
}
