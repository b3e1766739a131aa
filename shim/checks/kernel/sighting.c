#include "checks/kernel/sighting.h"

#include "blame/blame.h"
#include "checks/kernel/passes.h"
#include "report/findings.h"
#include "stack/names.h"
#include "util/hash.h"
#include "util/scratch.h"

const struct access_site *sighting_place(const struct twin *twin, uint32_t number) {
    return number && number < twin->rewritten.place_count ? &twin->rewritten.places[number] : NULL;
}

uint64_t sighting_line(const struct access_site *site, const struct access_site *caller) {
    const struct ptx_location *line = pass_users_line(site ? site->location : NULL);
    if (!line && caller) line = pass_users_line(caller->location);
    if (!line && site) line = site->location;
    return hash_mix(hash_text(HASH_START, line ? line->file : NULL), line ? (uint64_t)line->line : 0);
}

uint64_t sighting_key(const struct checked_launch *launch, uint64_t lines, enum kind kind) {
    return site_hash(hash_mix(hash_mix(lines, kind), (uintptr_t)launch->kernel), launch->site);
}

struct kernel_threads sighting_threads(const struct violation *violation) {
    return (struct kernel_threads){
        KNOWN_THREAD,
        {violation->block_x, violation->block_y, violation->block_z},
        .first = {violation->thread & 2047, violation->thread >> 11 & 2047, violation->thread >> 22}};
}

const struct access_words *sighting_words(enum access_op op) {
    static const struct access_words words[] = {
        [ACCESS_READ] = {"read", "read", "read"},
        [ACCESS_WRITE] = {"write", "write", "wrote"},
        [ACCESS_ATOMIC] = {"atomic", "atomic operation", "made an atomic access"}};
    return &words[op];
}

struct finding sighting_finding(const struct checked_launch *launch, const struct failure *noticed, enum kind kind,
                                const char *deed) {
    static const struct stream unknown;
    struct suspect suspect = {.work = {WORK_KERNEL, .shape = launch->shape, .order = launch->clock,
                                       .kernel = launch->kernel, .site = launch->site},
                              .stream = launch->stream ? launch->stream : &unknown,
                              .launches = 1,
                              .first_order = launch->clock,
                              .arguments = launch->has_arguments ? launch->arguments : NULL,
                              .in_graph = launch->in_graph,
                              .graph_site = launch->graph_site};
    struct finding finding = failure_finding(noticed, kind);
    const char *kernel = kernel_signature(launch->kernel);
    blame_suspects(&finding, &(struct suspects){.items = &suspect, .count = 1});
    finding.certain = finding.launch_count;
    if (finding.launch_count) finding.launches[0].is_unseen = !launch->stream;
    finding.message = scratch_printf("kernel %s %s", names_shortened(kernel), deed);
    finding.stack = site_stack((struct site){&noticed->stack, noticed->python}, kernel);
    return finding;
}

/* A variable inside a function has that function in its name. */
const char *sighting_variable_name(const char *symbol) {
    const char *after_prefix = starts_with(symbol, "__nv_static_") ? strstr(symbol, "_Z") : NULL;
    const char *name = names_signature(after_prefix ? after_prefix : symbol);
    const char *last = strrchr(name, ')');
    return last && starts_with(last, ")::") ? last + strlen(")::") : name;
}

void sighting_add(struct finding *finding, bool has_line, uint64_t key) {
    if (!has_line)
        finding->hint = scratch_printf("%s; for the line inside the kernel, compile it with -lineinfo", finding->hint);
    findings_add(finding, key);
}
