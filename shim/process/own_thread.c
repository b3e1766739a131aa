#include "process/own_thread.h"

#include <pthread.h>
#include <signal.h>

bool own_thread_start(void *(*work)(void *), void *data) {
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(&thread, NULL, work, data) == 0;
    if (has_started) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}
