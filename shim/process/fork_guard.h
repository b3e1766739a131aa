/* Keeps a fork from copying the process while another thread is in the middle of our work, which the child would find
 * half done. That holds for a walk of the loader's list too, whose lock glibc does not renew in the child.
 *
 * Neither side waits without a limit: another library's handler of fork can be waiting for a thread that waits here. */
#pragma once

#include "util/base.h"

/* They nest, and are safe in a signal handler. */
void fork_guard_enter(void);
void fork_guard_leave(void);

/* atexit, whose lock glibc does not renew either. */
void fork_guard_atexit(void (*handler)(void));

/* Call it before any library's constructor has run. */
void fork_guard_come_first(void);

struct child_step {
    void (*run)(void);
    struct child_step *next;
};

void fork_guard_add_step(struct child_step *step);

/* Has `function` run in each forked child, before the handlers of other libraries, which can call CUDA. */
#define IN_FORKED_CHILD(function)                                \
    static struct child_step function##_step = {function, NULL}; \
    ON_LOAD static void add_##function##_step(void) { fork_guard_add_step(&function##_step); }
