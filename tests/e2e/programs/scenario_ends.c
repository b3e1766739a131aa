/* Ways to end at once after a launch. END names the way, and the kernel faults unless HEALTHY is set. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels.h"

#define IS(way) (strcmp(getenv("END") ?: "", way) == 0)

static void does_nothing(int number) {}

static void raises_again(int number) { raise(number); }

static void restores_and_raises(int number) { signal(number, SIG_DFL), raise(number); }

static void exits(int number) { _exit(5); }

static void execs(int number) { execl(TRUE_PROGRAM, "true", NULL); }

static void *crash(void *null) { return *(void *volatile *)null; }  // NOLINT(clang-analyzer-core.NullDereference)

static void handle(int number, void (*handler)(int), int flags) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void by_signal(void) {
    if (IS("reset-handler")) handle(SIGTERM, raises_again, SA_RESETHAND);
    if (IS("restoring-handler")) handle(SIGTERM, restores_and_raises, 0);
    if (IS("exiting-handler")) handle(SIGTERM, exits, 0);
    if (IS("execing-handler")) handle(SIGTERM, execs, 0);
    if (IS("handled-abort")) handle(SIGABRT, does_nothing, 0);
    if (IS("abort") || IS("handled-abort")) abort();
    if (IS("crash")) crash(NULL);
    if (IS("trap")) __builtin_trap();
    if (IS("sigkill")) raise(SIGKILL);
    if (IS("realtime")) raise(SIGRTMIN + 1);
    kill(getpid(), SIGTERM);
}

SCENARIO(ends_at_once) {
    const struct fake_kernel *kernel = given("HEALTHY") ? &harmless : &scatter;
    LAUNCH(*kernel, NULL);  // here: ends_at_once
    if (IS("execl")) execl(TRUE_PROGRAM, "true", NULL);
    if (IS("execlp")) execlp("true", "true", NULL);
    if (IS("execle")) execle(TRUE_PROGRAM, "true", NULL, environ);
    if (IS("fexecve")) fexecve(open(TRUE_PROGRAM, O_RDONLY), (char *[]){"true", NULL}, environ);
    by_signal();
}

/* The main thread would end well while the other is held. */
SCENARIO(crashes_in_a_thread) {
    LAUNCH(polls_flag, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, crash, NULL);
    usleep(500000);
}

SCENARIO(asks_for_actions) {
    handle(SIGUSR1, does_nothing, SA_RESETHAND);
    signal(SIGHUP, SIG_IGN);
    LAUNCH(harmless, NULL);
    raise(SIGHUP);
    for (int round = 0; round < 2; round++) {
        for (int number = 1; number < NSIG; number++) {
            struct sigaction action = {0};
            int result = sigaction(number, NULL, &action);
            SEE(result + 10 * (action.sa_handler == SIG_DFL) + 100 * (action.sa_handler == does_nothing));
            SEE(action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_RESETHAND));
        }
        if (round == 0) raise(SIGUSR1);
    }
}
