#include "report/rank.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/base.h"

/* Launchers nest in this order, innermost first: torchrun under mpirun or srun, mpirun in a Slurm job. */
static const struct launcher {
    char rank[24], size[24], job[24], step[24], local_rank[24], local_size[24];
} launchers[] = {
    {"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", "", "LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", "", "", ""},
    {"PMI_RANK", "PMI_SIZE", "PMI_JOBID", "", "", ""},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID", "", ""},
    {"PMIX_RANK", "", "PMIX_NAMESPACE", "", "", ""},
};

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    if (!text || !*text) return -1;
    char *end;
    long number = strtol(text, &end, 10);
    return *end || number < 0 ? -1 : number;
}

/* Slurm gives a batch script the variables of rank 0, though only srun starts ranks. */
static bool is_batch_script(const struct launcher *launcher) {
    return launcher->step[0] && !getenv(launcher->step) && glob_matches("BATCH", getenv("ENVIRONMENT"));
}

struct rank rank_of_process(void) {
    for (const struct launcher *launcher = launchers; launcher < launchers + COUNT_OF(launchers); launcher++) {
        if (number_in(launcher->rank) < 0 || is_batch_script(launcher)) continue;
        struct rank rank = {number_in(launcher->rank), number_in(launcher->size), number_in(launcher->local_rank),
                            number_in(launcher->local_size), ""};
        const char *job = getenv(launcher->job);
        const char *step = getenv(launcher->step);
        if (job) snprintf(rank.job, sizeof rank.job, "%s%s%s", job, step ? "." : "", step ? step : "");
        return rank;
    }
    return (struct rank){-1, -1, -1, -1, ""};
}
