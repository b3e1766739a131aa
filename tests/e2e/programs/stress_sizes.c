/* More than any bound holds. Each prints by how many KiB its peak memory grew. */
#include <stdlib.h>
#include <sys/resource.h>

#include "kernels.h"

enum { WAYS = 64 };

#define FOUR(step, first) step((first)) step((first) + 1) step((first) + 2) step((first) + 3)
#define SIXTEEN(step, first) FOUR(step, first) FOUR(step, (first) + 4) FOUR(step, (first) + 8) FOUR(step, (first) + 12)
#define EACH_WAY(step) SIXTEEN(step, 0) SIXTEEN(step, 16) SIXTEEN(step, 32) SIXTEEN(step, 48)

static void (*deed)(void);

/* Without debug information, each of these calls is a place of its own. */
#define CALL_IF(way) \
    if (site % WAYS == (way)) NEXT;

#define NEXT (deed ? deed() : (void)cudaMalloc(NULL, 1))
static void innermost(long site) { EACH_WAY(CALL_IF) }
#undef NEXT

#define NEXT innermost(site / WAYS)
static void middle(long site) { EACH_WAY(CALL_IF) }
#undef NEXT

#define NEXT middle(site / WAYS)
static void outermost(long site) { EACH_WAY(CALL_IF) }

static long peak(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void visit_sites(void) {
    cudaFree(NULL);
    long before = peak();
    for (long site = given("SITES"); site-- > 0;) outermost(site);
    SEE(peak() - before);
}

SCENARIO(fails_at_many_sites) {
    visit_sites();
    LAUNCH(scatter, NULL);  // here: fails_at_many_sites
    cudaDeviceSynchronize();
}

static void launch(void) { LAUNCH(harmless, NULL); }

SCENARIO(launches_from_many_sites) {
    deed = launch;
    visit_sites();
}

SCENARIO(launches_many_kernels) {
    static char name[1024];
    struct fake_kernel kernel = {.symbol = name};
    cudaFree(NULL);
    long before = peak();
    for (long number = given("KERNELS"); number-- > 0;) {
        snprintf(name, sizeof name, "generated%01000ld", number);
        LAUNCH(kernel, NULL);
        DRIVER(cuModuleUnload)(NULL);
    }
    SEE(peak() - before);
}
