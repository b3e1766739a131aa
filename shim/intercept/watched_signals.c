/* The signals of a watchpoint are never blocked, but the program reads back what it has set. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "intercept/watched_wrappers.h"

enum { BLOCKS_FAULTS = 1, BLOCKS_TRAPS = 2 };

static const uint64_t BLOCKABLE = INT32_MAX & ~(1 << (SIGKILL - 1) | 1 << (SIGSTOP - 1));

static THREAD_LOCAL uint8_t blocked;
static THREAD_LOCAL uint64_t blocked_with; /* the other signals that the same call blocked */

static uint64_t bits_of(const sigset_t *mask) {
    uint64_t bits;
    memcpy(&bits, mask, sizeof bits);
    return bits;
}

static unsigned take_ours(sigset_t *mask) {
    unsigned taken = (sigismember(mask, SIGSEGV) ? BLOCKS_FAULTS : 0) | (sigismember(mask, SIGTRAP) ? BLOCKS_TRAPS : 0);
    sigdelset(mask, SIGSEGV);
    sigdelset(mask, SIGTRAP);
    return taken;
}

static void put_back(sigset_t *mask, unsigned taken) {
    if (taken & BLOCKS_FAULTS) sigaddset(mask, SIGSEGV);
    if (taken & BLOCKS_TRAPS) sigaddset(mask, SIGTRAP);
}

/* siglongjmp and the end of a handler bring an earlier mask back, which shows in the other signals. */
uintptr_t watched_mask(const struct watched_call *row, const uintptr_t *words) {
    int how = (int)words[0];
    sigset_t wanted = words[1] ? *(const sigset_t *)words[1] : (sigset_t){0};
    sigset_t old = {0};
    unsigned named = take_ours(&wanted);
    if (how == SIG_UNBLOCK) put_back(&wanted, named);
    uintptr_t result =
        watched_real(row, (uintptr_t[WORDS]){words[0], words[1] ? (uintptr_t)&wanted : 0, (uintptr_t)&old});
    if ((int)result) return result;
    if (blocked_with && !(blocked_with & bits_of(&old))) blocked = 0;
    if (words[1] && how != SIG_BLOCK) blocked_with = 0;
    if (named && how != SIG_UNBLOCK && !blocked) blocked_with = bits_of(&wanted) & ~bits_of(&old) & BLOCKABLE;
    put_back(&old, blocked);
    if (words[2]) memcpy((void *)words[2], &old, NSIG / 8);
    if (words[1])
        blocked = (uint8_t)(how == SIG_BLOCK ? blocked | named : how == SIG_UNBLOCK ? blocked & ~named : named);
    return result;
}

/* For a moment the program's own handler is in place of ours. */
uintptr_t watched_handler(const struct watched_call *row, const uintptr_t *words) {
    bool is_ours = (int)words[0] == SIGSEGV || (int)words[0] == SIGTRAP;
    return is_ours ? watched_open(row, words, 0, UINTPTR_MAX) : watched_real(row, words);
}

uintptr_t watched_action(const struct watched_call *row, const uintptr_t *words) {
    static _Atomic uint8_t masks[NSIG];
    struct sigaction wanted = words[1] ? *(const struct sigaction *)words[1] : (struct sigaction){0};
    unsigned named = take_ours(&wanted.sa_mask);
    uintptr_t result = watched_handler(row, (uintptr_t[WORDS]){words[0], words[1] ? (uintptr_t)&wanted : 0, words[2]});
    if ((int)result) return result;
    if (words[2]) put_back(&((struct sigaction *)words[2])->sa_mask, masks[(int)words[0]]);
    if (words[1]) masks[(int)words[0]] = (uint8_t)named;
    return result;
}

void watched_signals_start(void) {
    sigset_t ours;
    sigset_t inherited;
    sigemptyset(&ours);
    put_back(&ours, BLOCKS_FAULTS | BLOCKS_TRAPS);
    pthread_sigmask(SIG_UNBLOCK, &ours, &inherited);
    blocked = (uint8_t)take_ours(&inherited);
}

uintptr_t watched_masked_wait(const struct watched_call *row, const uintptr_t *words) {
    uintptr_t changed[WORDS];
    sigset_t mask = words[row->at] ? *(const sigset_t *)words[row->at] : (sigset_t){0};
    take_ours(&mask);
    memcpy(changed, words, sizeof changed);
    if (words[row->at]) changed[row->at] = (uintptr_t)&mask;
    uint8_t was_blocked = blocked;
    uintptr_t result = watched_pointers(row, changed);
    blocked = was_blocked;
    return result;
}

struct birth {
    void *(*run)(void *);
    void *data;
    uint8_t blocked;
};

static void *begin_thread(void *data) {
    struct birth birth = *(struct birth *)data;
    free(data);
    blocked = birth.blocked;
    return birth.run(birth.data);
}

uintptr_t watched_thread(const struct watched_call *row, const uintptr_t *words) {
    struct birth *birth = blocked ? malloc(sizeof *birth) : NULL;
    if (!birth) return watched_real(row, words);
    *birth = (struct birth){(void *(*)(void *))words[2], (void *)words[3], blocked};
    uintptr_t result =
        watched_real(row, (uintptr_t[WORDS]){words[0], words[1], (uintptr_t)begin_thread, (uintptr_t)birth});
    if ((int)result) free(birth);
    return result; /* NOLINT(clang-analyzer-unix.Malloc): the new thread frees it */
}
