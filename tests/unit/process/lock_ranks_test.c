/* The rules for locks. The assertions are compiled into this file in every build. */
#define CHECK_LOCKS

#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/driver.h"
#include "process/mutex.h"

STATIC_MUTEX(early, RANK_CHECK_WORK);
STATIC_MUTEX(also_early, RANK_CHECK_WORK);
STATIC_MUTEX(late, RANK_CHECK_DATA);
static struct mutex global = {RANK_GLOBAL, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
static struct spin_lock spinning;

static char said[1024];

/* Runs the steps in a child, and returns its status. What it wrote to stderr is then in `said`. */
static int status_of(void (*steps)(void)) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGABRT, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        steps();
        _exit(0);
    }
    int status;
    close(ends[1]);
    cr_assert_eq(waitpid(child, &status, 0), child);
    ssize_t length = read(ends[0], said, sizeof said - 1);
    said[length > 0 ? length : 0] = '\0';
    close(ends[0]);
    return status;
}

static void assert_passes(void (*steps)(void)) { cr_assert_eq(status_of(steps), 0, "%s", said); }

static void assert_aborts(void (*steps)(void), const char *message) {
    int status = status_of(steps);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "status %d", status);
    cr_assert(strstr(said, message), "%s", said);
}

static void assert_inversion(void (*steps)(void), enum lock_rank wanted, enum lock_rank held) {
    char message[sizeof said];
    snprintf(message, sizeof message, "the lock of %s (rank %d) is taken under the lock of %s (rank %d)", __FILE__,
             wanted, __FILE__, held);
    assert_aborts(steps, message);
}

static void take_early(void) {
    mutex_lock(&early);
    mutex_unlock(&early);
}

static void in_order(void) {
    static struct mutex zeroed;
    mutex_lock(&zeroed);
    mutex_lock(&early);
    mutex_lock(&global);
    spin_lock(&spinning, RANK_HISTORY);
    mutex_lock(&late);
    mutex_lock(&global);
    mutex_unlock(&global);
    mutex_unlock(&early);
    mutex_unlock(&late);
    spin_unlock(&spinning, RANK_HISTORY);
    mutex_unlock(&global);
    take_early();
}

Test(lock_ranks, the_right_order_passes) { assert_passes(in_order); }

static void inverted(void) {
    mutex_lock(&late);
    take_early();
}

static void of_one_rank(void) {
    mutex_lock(&also_early);
    take_early();
}

static void spin_inverted(void) {
    mutex_lock(&late);
    spin_lock(&spinning, RANK_HISTORY);
}

Test(lock_ranks, an_inversion_aborts) {
    assert_inversion(inverted, RANK_CHECK_WORK, RANK_CHECK_DATA);
    assert_inversion(of_one_rank, RANK_CHECK_WORK, RANK_CHECK_WORK);
    assert_inversion(spin_inverted, RANK_HISTORY, RANK_CHECK_DATA);
}

static void inverted_with_limits(void) {
    mutex_lock(&late);
    if (!mutex_try_lock(&early) || !mutex_lock_within(&also_early, 1)) _exit(1);
}

static void inverted_after_try(void) {
    if (mutex_try_lock(&late)) take_early();
}

static void inverted_after_limit(void) {
    if (mutex_lock_within(&late, 1)) take_early();
}

Test(lock_ranks, a_wait_with_a_limit_is_free_of_the_order_but_its_lock_counts) {
    assert_passes(inverted_with_limits);
    assert_inversion(inverted_after_try, RANK_CHECK_WORK, RANK_CHECK_DATA);
    assert_inversion(inverted_after_limit, RANK_CHECK_WORK, RANK_CHECK_DATA);
}

static void call_cuda(void) { DRIVER(cuCtxSynchronize); }

static void call_cuda_locked(void) {
    mutex_lock(&global);
    call_cuda();
}

Test(lock_ranks, a_cuda_call_under_the_global_lock_aborts) {
    assert_passes(call_cuda);
    assert_aborts(call_cuda_locked, "cuCtxSynchronize is called under the global lock");
}

static void needs_lock(void) { ASSERT_LOCKED(__func__); }

static void has_lock(void) {
    mutex_lock(&global);
    needs_lock();
}

Test(lock_ranks, a_function_that_needs_the_global_lock_aborts_without_it) {
    assert_passes(has_lock);
    assert_aborts(needs_lock, "needs_lock is called without the global lock");
}

static void on_signal(UNUSED int number) {
    take_early();
    call_cuda();
}

static void interrupted(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    mutex_lock(&global);
    raise(SIGUSR1);
}

static void inverted_after_signal(void) {
    interrupted();
    take_early();
}

Test(lock_ranks, a_signal_handler_gives_no_false_alarm) {
    assert_passes(interrupted);
    assert_inversion(inverted_after_signal, RANK_CHECK_WORK, RANK_GLOBAL);
}

Test(lock_ranks, a_forked_child_finds_the_mutexes_free) {
    mutex_lock(&early);
    mutex_lock(&late);
    assert_passes(in_order);
}
