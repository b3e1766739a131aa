/* Small programs against the fake CUDA, all in one binary: `scenarios NAME` runs one.
 * A trailing "// here: NAME" marks a line that a finding must point at. */
#pragma once

#include <stdio.h>

#include "fake_cuda.h"

void scenario_add(const char *name, void (*run)(void));
int scenario_run(const char *name);

#ifndef TRUE_PROGRAM
#define TRUE_PROGRAM "/bin/true"
#endif

#define SCENARIO(name)                                                                       \
    static void name(void);                                                                  \
    __attribute__((constructor)) static void add_##name(void) { scenario_add(#name, name); } \
    static void name(void)

/* Prints what the program sees, which must not depend on cudacheck. */
#define SEE(value) (printf("%d\n", (int)(value)), fflush(stdout))

/* Initializes CUDA and looks the symbol up in the driver. */
void *from_driver(const char *symbol);

/* The value of a variable, or 0. */
long given(const char *name);

#define WILD ((void *)0x1234)
