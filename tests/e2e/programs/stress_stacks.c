/* Runs the scenario that INNER names on a stack of another kind. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "scenario.h"

static void run_inner(void) { scenario_run(getenv("INNER")); }

/* Its last line is the number of bytes that the fiber's stack has held. */
SCENARIO(on_a_fiber) {
    static char stack[1 << 18];
    ucontext_t caller;
    ucontext_t fiber;
    memset(stack, 'u', sizeof stack);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &caller;
    makecontext(&fiber, run_inner, 0);
    swapcontext(&caller, &fiber);
    SEE((int)(sizeof stack - strspn(stack, "u")));
}

static void *run_at_the_end(void *unused) {
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    long spare = (char *)&attributes - (char *)bottom - given("ROOM");
    if (spare <= 0) abort(); /* TSan's thread-local data takes half of the stack */
    volatile char used[spare];
    used[0] = 0;
    run_inner();
    return used[0] ? NULL : unused;
}

/* The thread has ROOM bytes left, above a guard that no frame can reach across. */
SCENARIO(on_a_small_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 18);
    pthread_attr_setguardsize(&attributes, 1 << 20);
    if (pthread_create(&thread, &attributes, run_at_the_end, NULL) != 0) abort();
    pthread_join(thread, NULL);
}
