#include "checks/kernel/site_lines.h"

#include "checks/kernel/twin.h"
#include "coredump/location.h"
#include "util/scratch.h"

static void add_frames(struct trail *trail, const struct access_site *site) {
    for (const struct ptx_location *at = site ? site->location : NULL; at && trail->count < TRAIL_MAX;
         at = at->caller) {
        const char *symbol = at->caller ? at->function : site->function;
        trail->file_sizes[trail->count] = at->file_size;
        trail->frames[trail->count++] = (struct frame){
            .function = symbol && *symbol ? location_function_named(symbol) : "?", .file = at->file, .line = at->line};
    }
}

struct kernel_location site_lines_of(const struct access_site *site, const struct access_site *caller,
                                     struct kernel_threads threads) {
    struct trail trail = {.frames = scratch_alloc(TRAIL_MAX * sizeof *trail.frames)};
    if (trail.frames) add_frames(&trail, site);
    if (trail.frames) add_frames(&trail, caller);
    return location_on(&trail, threads);
}

struct kernel_location site_lines_of_number(uint32_t twin, uint32_t site, uint32_t *size) {
    const struct twin *found = twin_numbered(twin);
    bool is_known = found && site < found->rewritten.site_count;
    *size = is_known ? found->rewritten.sites[site].size : 0;
    return site_lines_of(is_known ? &found->rewritten.sites[site] : NULL, NULL, (struct kernel_threads){0});
}
