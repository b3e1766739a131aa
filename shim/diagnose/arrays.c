#include "diagnose/arrays.h"

#include <inttypes.h>

#include "diagnose/explainers.h"
#include "diagnose/integers.h"
#include "process/driver.h"

enum { CUBE_FACES = 6 };

struct element element_of_runtime(const struct channel_format *format) {
    struct element element = {format->kind, (unsigned)format->kind < CHANNEL_NONE ? format->bits[0] : 0, 0};
    while (element.channels < COUNT_OF(format->bits) && format->bits[element.channels]) element.channels++;
    return element;
}

struct element element_of_driver(int format, unsigned channels) {
    if (format >= FORMAT_U8 && format <= FORMAT_U32)
        return (struct element){CHANNEL_UNSIGNED, 8 << (format - FORMAT_U8), channels};
    if (format >= FORMAT_S8 && format <= FORMAT_S32)
        return (struct element){CHANNEL_SIGNED, 8 << (format - FORMAT_S8), channels};
    return (struct element){CHANNEL_FLOAT, format == FORMAT_HALF ? 16 : format == FORMAT_FLOAT ? 32 : 0, channels};
}

bool array_look_up(uintptr_t handle, struct known_array *array) {
    if (!handles_find_live(HANDLE_ARRAY, handle, &array->record) ||
        DRIVER(cuArray3DGetDescriptor_v2, &array->shape, (void *)handle) != CODE_SUCCESS)
        return false;
    array->element = element_of_driver(array->shape.format, array->shape.channels);
    return true;
}

static bool explain_channels(unsigned channels, struct explanation *explanation) {
    if (channels == 1 || channels == 2 || channels == 4) return false;
    explain_as(explanation, CAUSE_BAD_FORMAT, "the format has %u channels, but must have 1, 2 or 4", channels);
    return explain_hint(explanation, channels == 3 ? "pad each element to 4 channels, such as float4 or uchar4"
                                                   : "set the format; an element of one number has 1 channel");
}

bool explain_runtime_format(const struct channel_format *format, struct explanation *explanation) {
    const int *bits = format->bits;
    struct element element = element_of_runtime(format);
    if ((unsigned)format->kind > CHANNEL_NONE) return false;
    if (format->kind == CHANNEL_NONE || !element.channels) {
        explain_as(explanation, CAUSE_BAD_FORMAT, "the channel format is empty");
        return explain_hint(explanation,
                            "set it with cudaCreateChannelDesc<T>() for a T such as float, int2 or uchar4; types such "
                            "as float3, double and structs have none");
    }
    bool is_even = true;
    for (unsigned i = 0; i < COUNT_OF(format->bits); i++) is_even &= bits[i] == (i < element.channels ? bits[0] : 0);
    bool is_float = format->kind == CHANNEL_FLOAT;
    if (is_even && (bits[0] == 16 || bits[0] == 32 || (bits[0] == 8 && !is_float)))
        return explain_channels(element.channels, explanation);
    explain_as(explanation, CAUSE_BAD_FORMAT, "the channels have %d, %d, %d and %d bits, but %s", bits[0], bits[1],
               bits[2], bits[3],
               !is_even   ? "those in use must come first and be equal"
               : is_float ? "a float has 16 or 32"
                          : "an integer has 8, 16 or 32");
    return explain_hint(explanation, "%s",
                        bits[0] == 64 ? "keep each 64-bit value as an int2, and put it together in the kernel"
                                      : "use cudaCreateChannelDesc<T>(); the sizes are in bits, not bytes");
}

bool explain_driver_format(int format, unsigned channels, struct explanation *explanation) {
    if (api_constant("CUarray_format", format))
        return element_of_driver(format, channels).bits && explain_channels(channels, explanation);
    explain_as(explanation, CAUSE_BAD_FORMAT, "the format is %d, which is no CUarray_format", format);
    return explain_hint(explanation, "set it to a constant such as CU_AD_FORMAT_FLOAT");
}

static bool explain_kind(const struct array_shape *shape, struct explanation *explanation) {
    size_t width = shape->extent[0];
    size_t height = shape->extent[1];
    size_t depth = shape->extent[2];
    bool is_layered = shape->flags & ARRAY_LAYERED;
    bool is_cube = shape->flags & ARRAY_CUBEMAP;
    const struct {
        bool is_broken;
        const char *rule, *fix;
    } rules[] = {
        {!width, "an array needs a width", "give it at least one element, and skip an empty array"},
        {is_cube && width != height, "a cubemap's faces are square", "make the width and the height equal"},
        {is_cube && !is_layered && depth != CUBE_FACES, "a cubemap has a depth of 6", "pass 6, one for each face"},
        {is_cube && (!depth || depth % CUBE_FACES), "a layered cubemap's depth is a multiple of 6",
         "pass 6 times the number of cubemaps"},
        {is_layered && !depth, "a layered array's depth is its number of layers", "pass at least 1 for the depth"},
        {!is_layered && depth && !height, "an array with a depth needs a height",
         "pass a height of 1, or the Layered flag for layers of one row"},
        {shape->flags & ARRAY_GATHER && (!height || depth), "only a 2D array can have the TextureGather flag",
         "leave the flag out, or pass a height and a depth of 0"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!rules[i].is_broken) continue;
        explain_as(explanation, CAUSE_ARRAY_SHAPE, "the extent is (%zu, %zu, %zu), but %s", width, height, depth,
                   rules[i].rule);
        return explain_hint(explanation, "%s", rules[i].fix);
    }
    return false;
}

/* The device attribute that limits an axis, or 0. */
static int limit_of(const struct array_shape *shape, int axis) {
    bool has_rows = shape->extent[1];
    if (shape->flags & ARRAY_CUBEMAP) return shape->flags & ARRAY_LAYERED || axis ? 0 : DEVICE_CUBEMAP_MAX;
    if (shape->flags & ARRAY_LAYERED) return has_rows ? DEVICE_LAYERED_2D_MAX + axis : DEVICE_LAYERED_1D_MAX + axis / 2;
    return (shape->extent[2] ? DEVICE_ARRAY_3D_MAX : has_rows ? DEVICE_ARRAY_2D_MAX : DEVICE_ARRAY_1D_MAX) + axis;
}

/* A 3D array may also be longer in depth, if it is narrower. */
static bool fits_otherwise(const struct array_shape *shape, const struct gpu *gpu) {
    bool fits = limit_of(shape, 0) == DEVICE_ARRAY_3D_MAX;
    for (int axis = 0; axis < 3; axis++)
        fits = fits && shape->extent[axis] <= (size_t)contexts_gpu_attribute(gpu, DEVICE_ARRAY_3D_OTHER_MAX + axis);
    return fits;
}

static bool explain_extent(const struct array_shape *shape, const struct gpu *gpu, struct explanation *explanation) {
    static const char *const names[] = {"the width", "the height", "the depth"};
    for (int axis = 0; axis < 3; axis++) {
        size_t length = shape->extent[axis];
        if ((int64_t)length < 0) return explain_negative(explanation, CAUSE_ARRAY_SHAPE, names[axis], length);
        int most = length && limit_of(shape, axis) ? contexts_gpu_attribute(gpu, limit_of(shape, axis)) : 0;
        if (most <= 0 || length <= (size_t)most || fits_otherwise(shape, gpu)) continue;
        explain_as(explanation, CAUSE_ARRAY_SHAPE, "%s is %zu, but this GPU allows at most %d for such an array",
                   names[axis], length, most);
        return explain_hint(explanation,
                            "an array's extent counts elements, not bytes; split it, or use linear memory");
    }
    return false;
}

static bool read_driver_shape(const struct failed_call *failed, struct array_shape *shape) {
    struct flat_array flat;
    if (failed->call->hook->function->since < FIRST_WITH_64_BITS) return false;
    if (!failed_is(failed, "cuArrayCreate")) return failed_read(failed, "p*Array?(Desc)", shape, sizeof *shape);
    if (!failed_read(failed, "pAllocateArray", &flat, sizeof flat)) return false;
    *shape = (struct array_shape){{flat.width, flat.height}, flat.format, flat.channels, 0};
    return true;
}

bool explain_array(const struct failed_call *failed, struct explanation *explanation) {
    struct array_shape shape = {
        {failed_word(failed, "*width"), failed_word(failed, "*height"), failed_word(failed, "*depth")},
        .flags = (unsigned)failed_word(failed, "flags")};
    struct channel_format format;
    if (failed->is_runtime) {
        if (failed_read(failed, "desc", &format, sizeof format) && explain_runtime_format(&format, explanation))
            return true;
    } else {
        if (!read_driver_shape(failed, &shape)) return false;
        if (explain_driver_format(shape.format, shape.channels, explanation)) return true;
    }
    return failed->code == CODE_INVALID_VALUE &&
           (explain_kind(&shape, explanation) || explain_extent(&shape, failed->gpu, explanation));
}

bool explain_level(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record mipmap;
    uint64_t level = failed_word(failed, "level");
    if (!failed_handle(failed, "?(h)[Mm]ipmappedArray", HANDLE_MIPMAP, &mipmap) || level < max_u64(mipmap.size, 1))
        return false;
    explain_as(explanation, CAUSE_OUT_OF_RANGE, "level is %" PRIu64 ", but %s was asked to have %" PRIu64, level,
               explain_handle(explanation, &mipmap).chars, mipmap.size);
    return explain_hint(explanation, "levels are numbered from 0");
}
