/* This process's place in a job of torchrun, MPI or Slurm. Both give -1 outside one. */
#pragma once

long rank_of_process(void);
long rank_world_size(void);
