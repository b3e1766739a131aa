/* Work that the program never waits for. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"

static const struct fake_kernel late = {.symbol = "late", .fault = 700, .waits_for = &flag};

static void launch_and_never_wait(void *stream) {
    pause_gpu();
    LAUNCH(harmless, stream);
    LAUNCH(scatter, stream);  // here: never_waited
}

SCENARIO(never_waited) { launch_and_never_wait(NULL); }

SCENARIO(never_waited_then_reset) {
    launch_and_never_wait(NULL);
    SEE(cudaDeviceReset());
}

SCENARIO(never_waited_then_released) {
    launch_and_never_wait(NULL);
    SEE(DRIVER(cuDevicePrimaryCtxRelease_v2)(0));
}

SCENARIO(never_waited_then_destroyed) {
    void *stream = new_non_blocking_stream();
    launch_and_never_wait(stream);
    DRIVER(cuStreamDestroy_v2)(stream);
}

SCENARIO(never_waited_then_quick_exit) {
    launch_and_never_wait(NULL);
    _exit(0);
}

SCENARIO(never_waited_then_exec) {
    launch_and_never_wait(NULL);
    execvp("true", (char *[]){"true", NULL});
}

SCENARIO(execs_from_an_exit_handler) {
    atexit(never_waited_then_exec);
    LAUNCH(harmless, NULL);
}

static void exec_the_file(int number) { execl(getenv("FILE") ?: "", "none", NULL); }

static void fail_to_exec(void) {
    signal(SIGHUP, exec_the_file);
    given("AT_A_SIGNAL") ? (void)raise(SIGHUP) : exec_the_file(0);
}

SCENARIO(faults_after_a_failed_exec) {
    pause_gpu();
    LAUNCH(late, NULL);
    fail_to_exec();
    flag = 1;
}

SCENARIO(waits_after_a_failed_exec) {
    LAUNCH(polls_flag, NULL);
    fail_to_exec();
    SEE(errno);
    flag = 1;
    SEE(cudaDeviceSynchronize());
}

static _Atomic int is_blocked;
static volatile pid_t child;

static void fork_and_release(int number) {
    if (!is_blocked) return (void)ualarm(10000, 0);
    child = fork();
    is_blocked = 0;
}

SCENARIO(forks_inside_a_launch) {
    static const struct fake_kernel blocked = {.symbol = "blocked", .blocks_its_launch = &is_blocked};
    LAUNCH(harmless, NULL);
    signal(SIGALRM, fork_and_release);
    ualarm(10000, 0);
    LAUNCH(blocked, NULL);
    if (!child) exit(!cudaFree(WILD));
    int status;
    waitpid(child, &status, 0);
    SEE(WEXITSTATUS(status));
}

SCENARIO(sets_then_execs) {
    pause_gpu();
    DRIVER(cuMemsetD8Async)(0, 0, 8, NULL);
    execlp("true", "true", NULL);
}

static void clean_up(int signal) {
    in_thread(&harmless);
    cudaDeviceSynchronize();
    exit(3);
}

SCENARIO(handles_abort) {
    signal(SIGABRT, clean_up);
    launch_and_never_wait(NULL);
    cudaDeviceSynchronize();
    pause();
}

SCENARIO(never_waited_in_a_thread) {
    pause_gpu();
    in_thread(&scatter);
}

SCENARIO(never_ends) { LAUNCH(polls_flag, NULL); }

/* One of its kernels is always running. */
static void *keep_launching(void *unused) {
    static _Atomic int may_end[2];
    static const struct fake_kernel in_turn[] = {{.symbol = "even", .waits_for = &may_end[0]},
                                                 {.symbol = "odd", .waits_for = &may_end[1]}};
    for (int i = 0; LAUNCH(in_turn[i], NULL) == 0; i = !i) {
        flag = may_end[!i] = 1;
        cudaStreamQuery(NULL);
        may_end[!i] = 0;
        usleep(200000);
    }
    return unused;
}

static void *launch_and_release(void *unused) {
    usleep(200000);
    LAUNCH(harmless, NULL);
    usleep(200000);
    flag = 1;
    return unused;
}

SCENARIO(exits_beside_a_launching_thread) {
    LAUNCH(polls_flag, NULL);
    start_detached(keep_launching, NULL);
    while (!flag) usleep(1000);
}

SCENARIO(faults_at_exit_ahead_of_another_threads_launch) {
    LAUNCH(late, NULL);
    start_detached(launch_and_release, NULL);
}

static void launch_on_another_stream(void) { LAUNCH(scatter, new_non_blocking_stream()); }

SCENARIO(faults_at_exit_when_the_time_is_up) {
    cudaFree(NULL);
    atexit(launch_on_another_stream);
    LAUNCH(polls_flag, new_non_blocking_stream());
}

SCENARIO(launches_from_many_exit_handlers) {
    static int count;
    cudaFree(NULL);
    if (++count < 1000) atexit(launches_from_many_exit_handlers);
    LAUNCH(polls_flag, NULL);
}

static void exit_by(void (*handler)(int)) {
    signal(SIGTERM, handler);
    launch_and_never_wait(NULL);
    raise(SIGTERM);
}

static void call_exit(int number) { exit(0); }

static void call_quick_exit(int number) { _exit(0); }

static void call_exec(int number) { execl(TRUE_PROGRAM, "true", NULL); }

SCENARIO(exec_at_a_signal) { exit_by(call_exec); }

SCENARIO(exec_at_a_signal_long_before_the_fault) {
    LAUNCH(late, NULL);
    set_flag_after(4000);
    signal(SIGHUP, call_exec);
    raise(SIGHUP);
}

static void interrupt_the_exit(void (*handler)(int)) {
    signal(SIGALRM, handler);
    LAUNCH(polls_flag, NULL);
    ualarm(300000, 0);
}

SCENARIO(exit_during_the_exit) { interrupt_the_exit(call_exit); }

SCENARIO(quick_exit_during_the_exit) { interrupt_the_exit(call_quick_exit); }

SCENARIO(exec_during_the_exit) { interrupt_the_exit(call_exec); }

static void call_any_exec(int number) {
    char *words[] = {"true", NULL};
    if (given("SEARCHES")) execvp(words[0], words);
    if (given("BY_DESCRIPTOR")) fexecve(open(TRUE_PROGRAM, O_RDONLY), words, environ);
    execv(TRUE_PROGRAM, words);
}

SCENARIO(exec_on_a_small_signal_stack) {
#ifdef __aarch64__
    enum { GUARD = 1 << 16, SIZE = 16384 }; /* the kernel's SIGSTKSZ for each processor */
#else
    enum { GUARD = 1 << 16, SIZE = 8192 };
#endif
    char *guard = mmap(NULL, GUARD + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard + GUARD, SIZE, PROT_READ | PROT_WRITE);
    sigaltstack(&(stack_t){.ss_sp = guard + GUARD, .ss_size = SIZE}, NULL);
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = call_any_exec, .sa_flags = SA_ONSTACK}, NULL);
    LAUNCH(harmless, NULL);
    raise(SIGHUP);
    exit(1);
}

SCENARIO(never_waited_then_signal) { exit_by(call_exit); }

SCENARIO(quick_exit_at_a_signal) { exit_by(call_quick_exit); }

/* As the exit handler of a real runtime does. */
static void shut_down_and_release(void) {
    typeof(cuDevicePrimaryCtxRelease_v2) *release = DRIVER(cuDevicePrimaryCtxRelease_v2);
    DRIVER(fake_shut_down)();
    release(0);
}

SCENARIO(released_after_shutdown) {
    DRIVER(cuMemsetD8Async)(WILD, 0, 8, NULL);
    shut_down_and_release();
}

SCENARIO(waits_past_the_shutdown) {
    void *stream = new_non_blocking_stream();
    void *event = new_event();
    pause_gpu();
    LAUNCH(harmless, NULL);
    DRIVER(cuEventRecord)(event, NULL);
    DRIVER(cuStreamWaitEvent)(stream, event, 0);
    DRIVER(cuStreamDestroy_v2)(stream);
    cudaStreamSynchronize(NULL);
    shut_down_and_release();
}

static int names(const char *variable, const char *value) { return strcmp(getenv(variable) ?: "", value) == 0; }

/* One stream has the work, and another joins it by an event. */
SCENARIO(joins_and_destroys) {
    void *block, *spare;
    cudaMalloc(&block, 8);
    cudaMalloc(&spare, 8);
    atexit(shut_down_and_release);
    void *source = given("BLOCKING") ? new_stream() : new_non_blocking_stream();
    void *joiner = names("WAIT", "copy") ? new_stream() : new_non_blocking_stream();
    void *event = new_event();
    pause_gpu();
    if (names("WORK", "kernel")) LAUNCH(harmless, source);
    if (names("WORK", "endless")) LAUNCH(polls_flag, source);
    if (names("WORK", "memset")) DRIVER(cuMemsetD8Async)(block, 0, 8, source);
    if (names("WORK", "wild_memset")) DRIVER(cuMemsetD8Async)(NULL, 0, 8, source);
    DRIVER(cuEventRecord)(event, source);
    DRIVER(cuStreamWaitEvent)(joiner, event, 0);
    if (given("EARLY")) DRIVER(cuStreamDestroy_v2)(source);
    if (names("WAIT", "stream")) cudaStreamSynchronize(joiner);
    while (names("WAIT", "query") && cudaStreamQuery(joiner)) continue;
    if (names("WAIT", "event")) DRIVER(cuEventRecord)(event, joiner);
    if (names("WAIT", "event") || names("WAIT", "source")) DRIVER(cuEventSynchronize)(event);
    if (names("WAIT", "device")) cudaDeviceSynchronize();
    if (names("WAIT", "copy")) cudaMemcpy(&(long){0}, block, 8, DEVICE_TO_HOST);
    if (names("WAIT", "free")) cudaFree(spare);
    if (!given("KEEPS")) DRIVER(cuStreamDestroy_v2)(joiner);
    if (!given("EARLY")) DRIVER(cuStreamDestroy_v2)(source);
}
