#include "checks/streams/region.h"

struct region region_of(uintptr_t start, uint64_t width, uint64_t pitch, uint64_t height, uint64_t slice,
                        uint64_t depth) {
    if (!width || !height || !depth) return (struct region){start, .end = start};
    uint64_t layer = (height - 1) * pitch + width;
    if (slice < layer) depth = 1;
    if (depth == 1) slice = layer;
    if (height == 1 || pitch <= width) {
        width = pitch = layer;
        height = 1;
    }
    uintptr_t end = start + (depth - 1) * slice + layer;
    return width == slice ? (struct region){start, .end = end}
                          : (struct region){start, end, width, pitch, height, slice};
}

uintptr_t region_next(const struct region *region, uintptr_t from, uint64_t *run) {
    uintptr_t at = max_u64(from, region->start);
    *run = region->end - at;
    if (region->width) {
        uint64_t in_layer = (at - region->start) % region->slice;
        uint64_t row = in_layer / region->pitch;
        uint64_t in_row = in_layer % region->pitch;
        bool is_inside = row < region->height && in_row < region->width;
        if (!is_inside) at += row + 1 < region->height ? region->pitch - in_row : region->slice - in_layer;
        *run = region->width - (is_inside ? in_row : 0);
    }
    return at < region->end && from < region->end ? at : UINTPTR_MAX;
}
