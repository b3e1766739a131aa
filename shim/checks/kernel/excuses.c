#include "checks/kernel/excuses.h"

static const struct {
    const char *kernel;
    unsigned violations;
} rows[] = {
    /* A lane writes the element that its neighbour has read, and shuffles of that very value lie between the two. */
    {"cupy_nonzero_kernel_incomplete_scan", 1U << VIOLATION_RACE_WITH_READ | 1U << VIOLATION_RACE_WITH_WRITE},
    /* The last block also scans the rows past the end, and stores none of them. */
    {"cupy_inclusive_batch_scan_kernel", 1U << VIOLATION_UNWRITTEN_SHARED},
};

/* CUB's warps scatter what they drop to one element that nothing reads. */
static bool is_discard(const struct sighting *sighting) {
    const struct access_site *place = sighting_own_place(sighting);
    const struct access_site *other = sighting_other_place(sighting);
    if (sighting_kind(sighting) != VIOLATION_RACE_WITH_WRITE || sighting_op(sighting) != ACCESS_WRITE || !place)
        return false;
    if (!place->location) return glob_matches("?(void )cub::*", sighting->launch.kernel->signature) && place == other;
    return sighting_line(place, NULL) == sighting_line(other, NULL) &&
           glob_matches("*/cub/*_exchange*.cuh", place->location->file);
}

bool excuses_cover(const struct sighting *sighting) {
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcmp(rows[i].kernel, sighting->launch.kernel->symbol) == 0)
            return rows[i].violations >> min_u64(sighting_kind(sighting), 31) & 1;
    }
    return is_discard(sighting);
}
