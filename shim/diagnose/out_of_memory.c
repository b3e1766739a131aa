/* A request for more memory than there is: how much is free, and which places hold the most. */
#include <inttypes.h>
#include <stdlib.h>

#include "diagnose/diagnosers.h"
#include "diagnose/explainers.h"
#include "diagnose/integers.h"
#include "process/driver.h"
#include "util/map.h"

struct holder {
    struct holder *next;
    struct allocation first;
    uint64_t bytes, allocations;
};

struct holdings {
    int gpu; /* GPU_UNKNOWN for pinned memory */
    uint64_t bytes, allocations;
    struct map by_site;
    struct holder *all;
    struct holder largest[PLACES_RELATED];
};

static void count_allocation(const struct allocation *allocation, void *data) {
    struct holdings *holdings = data;
    if (allocation->gpu != holdings->gpu || allocation->kind == ALLOCATION_IPC) return;
    if (holdings->gpu == GPU_UNKNOWN && allocation->kind != ALLOCATION_PINNED &&
        allocation->kind != ALLOCATION_REGISTERED)
        return;
    holdings->bytes += allocation->size;
    holdings->allocations++;
    uint64_t key = site_hash(0, allocation->allocated);
    struct holder *holder = map_get(&holdings->by_site, key);
    if (!holder && (holder = malloc(sizeof *holder))) {
        *holder = (struct holder){holdings->all, *allocation, 0, 0};
        holdings->all = holder;
        map_put(&holdings->by_site, key, holder);
    }
    if (!holder) return;
    holder->bytes += allocation->size;
    holder->allocations++;
}

static void rank(struct holdings *holdings, struct holder holder) {
    for (struct holder *place = holdings->largest; place < holdings->largest + PLACES_RELATED; place++) {
        if (holder.bytes <= place->bytes) continue;
        struct holder pushed_down = *place;
        *place = holder;
        holder = pushed_down;
    }
}

static struct phrase amount(uint64_t bytes, uint64_t allocations) {
    return phrase("%s in %" PRIu64 " allocation%s", phrase_of_size(bytes).chars, allocations,
                  allocations == 1 ? "" : "s");
}

static struct holdings list_holders(int gpu, struct explanation *explanation) {
    struct holdings holdings = {.gpu = gpu};
    allocations_visit(count_allocation, &holdings);
    map_clear(&holdings.by_site);
    for (struct holder *holder; (holder = holdings.all); free(holder)) {
        holdings.all = holder->next;
        rank(&holdings, *holder);
    }
    for (const struct holder *top = holdings.largest; top < holdings.largest + PLACES_RELATED && top->bytes; top++) {
        struct phrase lead =
            phrase(allocation_is_pools(&top->first) ? "held: %s, by which a pool grew" : "held: %s, allocated",
                   amount(top->bytes, top->allocations).chars);
        explain_place(explanation, "allocated", top->first.allocated, lead.chars, top->bytes);
    }
    return holdings;
}

/* 0 if the call names no size in bytes. */
static uint64_t request_of(const struct failed_call *failed) {
    if (!glob_matches("*@([Aa]lloc|HostRegister|MemCreate)*", failed->name) || strstr(failed->name, "Array")) return 0;
    uint64_t size = value_or(failed_number(failed, "@(size|bytesize|?(extent.)width|WidthInBytes)"), 0);
    if ((int64_t)size < 0) return size;
    bool overflows = __builtin_mul_overflow(size, value_or(failed_number(failed, "?(extent.)[Hh]eight"), 1), &size) ||
                     __builtin_mul_overflow(size, value_or(failed_number(failed, "extent.depth"), 1), &size);
    return overflows ? UINT64_MAX : size;
}

static bool explain_on_host(const char *asked, struct explanation *explanation) {
    struct holdings held = list_holders(GPU_UNKNOWN, explanation);
    explain_as(explanation, CAUSE_OUT_OF_MEMORY, "%s, and the host cannot pin that much; this process has pinned %s",
               asked, amount(held.bytes, held.allocations).chars);
    return explain_hint(explanation,
                        "pin less: keep the data in ordinary memory, and copy through a small pinned buffer");
}

static bool advise(uint64_t request, size_t available, size_t total, const struct holdings *held,
                   struct explanation *explanation) {
    if (request > total) {
        return explain_hint(explanation,
                            "that is more than the whole GPU: check how the size is computed, or work in parts");
    }
    if (request && request <= available) {
        return explain_hint(explanation,
                            "that would fit, so a pool's or the process's limit was hit, or another "
                            "process has freed memory since; nvidia-smi lists those");
    }
    struct phrase own = amount(held->bytes, held->allocations);
    if (held->bytes < (total - available) / 2) {
        return explain_hint(explanation,
                            "this process holds only %s; the rest is CUDA's own, in arrays or pools, or "
                            "other processes', which nvidia-smi lists",
                            own.chars);
    }
    return explain_hint(explanation,
                        "free what is no longer needed, or ask for less: this process holds %s, the most from %s",
                        own.chars, phrase_of_site(held->largest[0].first.allocated, NULL).chars);
}

/* The driver gives out whole pages, so a request can fail that is nearly one of them below what is free. */
static struct phrase share_of_checks(int gpu, uint64_t request, size_t available) {
    uint64_t overhead = diagnosers_overhead(gpu);
    bool had_room = request && request + GPU_PAGE <= available;
    if (!overhead || had_room || request > available + overhead) return (struct phrase){0};
    return phrase("; cudacheck's checks take up to %s there, so the call might succeed without them",
                  phrase_of_size(overhead).chars);
}

bool explain_out_of_memory(const struct failed_call *failed, struct explanation *explanation) {
    uint64_t request = request_of(failed);
    if ((int64_t)request < 0) return explain_negative(explanation, CAUSE_OUT_OF_MEMORY, "the size", request);
    struct phrase asked =
        request ? phrase("it asks for %s", phrase_of_size(request).chars) : phrase("it needs more memory");
    size_t available = 0;
    size_t total = 0;
    if (!failed->gpu || DRIVER(cuMemGetInfo_v2, &available, &total) != CODE_SUCCESS) {
        explain_as(explanation, CAUSE_OUT_OF_MEMORY,
                   "%s, but this thread has no context, and making one takes memory too", asked.chars);
        return explain_hint(explanation,
                            "see with nvidia-smi whether other processes fill the GPU; a limit on address "
                            "space (ulimit -v) or a sanitizer can also keep CUDA from starting");
    }
    if (strstr(failed->name, "Host")) return explain_on_host(asked.chars, explanation);
    explain_as(explanation, CAUSE_OUT_OF_MEMORY, "%s, and GPU %d has %s free of %s%s", asked.chars, failed->gpu->index,
               phrase_of_size(available).chars, phrase_of_size(total).chars,
               share_of_checks(failed->gpu->index, request, available).chars);
    struct holdings held = list_holders(failed->gpu->index, explanation);
    return advise(request, available, total, &held, explanation);
}
