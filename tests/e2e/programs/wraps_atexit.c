/* A later preload. It stands for glibc's lock over the exit handlers, which a fork does not renew, and holds it long
 * enough for one. The child says how it finds the lock. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static _Atomic bool is_locked;

static void *fork_now(void *unused) {
    if (fork() == 0) _exit(write(STDOUT_FILENO, is_locked ? "held\n" : "free\n", 5) < 0);
    wait(NULL);
    return NULL;
}

static pthread_t forker;

int __cxa_atexit(void (*handler)(void *), void *data, void *module) {  // NOLINT(bugprone-reserved-identifier)
    typeof(__cxa_atexit) *real = dlsym(RTLD_NEXT, "__cxa_atexit");
    is_locked = true;
    if (!forker) pthread_create(&forker, NULL, fork_now, NULL);
    usleep(100000);
    is_locked = false;
    return real(handler, data, module);
}

__attribute__((destructor)) static void join_forker(void) {
    if (forker) pthread_join(forker, NULL);
}
