/* This process's place in a job of torchrun, MPI or Slurm, from the launcher's variables. */
#pragma once

/* A number that is not known is negative. */
struct rank {
    long rank, world_size;
    long local_rank, local_size; /* among the ranks that one torchrun starts, which are a row of the job's */
    char job[96];                /* tells jobs apart; it can be empty */
};

struct rank rank_of_process(void);
