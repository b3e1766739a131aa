#include "report/rank.h"

#include <stdlib.h>

#include "core/base.h"

/* Launchers nest in this order, innermost first: torchrun under mpirun or srun, mpirun in a Slurm job. */
static const struct launcher {
    char rank[24], size[24];
} launchers[] = {
    {"RANK", "WORLD_SIZE"},   {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"}, {"SLURM_PROCID", "SLURM_NTASKS"},
    {"PMIX_RANK", ""},
};

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    if (!text || !*text) return -1;
    char *end;
    long number = strtol(text, &end, 10);
    return *end || number < 0 ? -1 : number;
}

static const struct launcher *launcher(void) {
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        if (number_in(launchers[i].rank) >= 0) return &launchers[i];
    }
    return NULL;
}

long rank_of_process(void) {
    const struct launcher *found = launcher();
    return found ? number_in(found->rank) : -1;
}

long rank_world_size(void) {
    const struct launcher *found = launcher();
    return found ? number_in(found->size) : -1;
}
