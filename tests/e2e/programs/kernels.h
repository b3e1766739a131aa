/* What the scenarios that launch have in common. */
#pragma once

#include "scenario.h"

#define DRIVER(symbol) ((typeof(symbol) *)from_driver(#symbol))  // NOLINT(bugprone-macro-parentheses)

/* With shared memory, a harmless kernel could be a suspect after it has finished. */
#define LAUNCH(kernel, stream) \
    cudaLaunchKernel(&(kernel), (struct dim3){2, 3, 1}, (struct dim3){128, 1, 1}, NULL, (kernel).fault ? 64 : 0, stream)

extern _Atomic int flag;

/* `scatter` faults, and the last two run until the flag is set. */
extern const struct fake_kernel harmless, other, scatter, polls_flag, collective;

static inline void pause_gpu(void) { DRIVER(fake_gpu_step)(0); }

/* Launches the kernel on the per-thread stream of a thread that then ends. */
void in_thread(const struct fake_kernel *kernel);

void start_detached(void *(*work)(void *), void *data);

/* Returns at once. */
void set_flag_after(uintptr_t milliseconds);

void *new_stream(void);
void *new_non_blocking_stream(void);
void *new_event(void);
