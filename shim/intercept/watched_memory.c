/* The wrappers of the functions that hand memory to the kernel. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "intercept/watched_wrappers.h"
#include "process/module.h"
#include "process/readable.h"
#include "process/this_thread.h"
#include "process/watchpoint_faults.h"
#include "process/watchpoints.h"
#include "stack/capture.h"
#include "state/allocations.h"
#include "state/history.h"
#include "state/notices.h"

enum { VECTORS_MAX = 1024 };

static uintptr_t end_of(uintptr_t start, uint64_t size) { return start + min_u64(size, UINTPTR_MAX - start); }

uintptr_t watched_open(const struct watched_call *row, const uintptr_t *words, uintptr_t start, uintptr_t end) {
    int opening = watchpoints_open(start, end);
    uintptr_t result = watched_real(row, words);
    watchpoints_close(opening);
    return result;
}

/* Work that was queued from `began` on can have come once the call was done with the bytes. */
static void tell(const struct watched_call *row, uintptr_t start, uintptr_t end, uint64_t began) {
    if (watchpoints_are_near(start, end))
        watchpoint_faults_tell((struct host_touch){start, end, row->writes, .function = row->name, .began = began});
}

/* A call can move fewer bytes than it has room for, so they are known only after it. */
uintptr_t watched_buffer(const struct watched_call *row, const uintptr_t *words) {
    uintptr_t start = words[row->at];
    uint64_t unit = words[row->size];
    uint64_t began = history_clock() + 1;
    int opening = watchpoints_open(start, end_of(start, unit * (row->count < 0 ? 1 : words[row->count])));
    intptr_t result = (intptr_t)watched_real(row, words);
    watchpoints_close(opening);
    uint64_t moved = row->count < 0 ? min_u64((uint64_t)result, unit) : (uint64_t)result * unit;
    if (result > 0 && (int)result != -1) tell(row, start, end_of(start, moved), began);
    return (uintptr_t)result;
}

/* An argument that follows a pointer can be its length. */
uintptr_t watched_pointers(const struct watched_call *row, const uintptr_t *words) {
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (size_t i = 0; i + 1 < WORDS && watchpoints_exist(); i++) {
        uintptr_t its_end = end_of(words[i], (words[i + 1] >> 32 ? 0 : words[i + 1]) + page);
        if (words[i] < page || !watchpoints_are_near(words[i], its_end)) continue;
        start = min_u64(start, words[i]);
        end = max_u64(end, its_end);
    }
    return end ? watched_open(row, words, start, end) : watched_real(row, words);
}

uintptr_t watched_string(const struct watched_call *row, const uintptr_t *words) {
    return watchpoints_exist() ? watched_open(row, words, words[0], words[0] + strlen((const char *)words[0]) + 1)
                               : watched_real(row, words);
}

/* The list can itself lie on a watched page, or nowhere. */
static uintptr_t pass_list(const struct watched_call *row, const uintptr_t *words, const struct iovec *list,
                           size_t count) {
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    uint64_t began = history_clock() + 1;
    count = min_u64(count, VECTORS_MAX);
    int opening = watchpoints_open((uintptr_t)list, end_of((uintptr_t)list, count * sizeof *list));
    if (count && (!readable(list, sizeof *list) || !readable(&list[count - 1], sizeof *list))) count = 0;
    for (size_t i = 0; i < count; i++) {
        start = min_u64(start, (uintptr_t)list[i].iov_base);
        end = max_u64(end, end_of((uintptr_t)list[i].iov_base, list[i].iov_len));
    }
    intptr_t result = (intptr_t)(end ? watched_open(row, words, start, end) : watched_real(row, words));
    for (size_t i = 0, left = result > 0 ? (size_t)result : 0; i < count && left;
         left -= min_u64(left, list[i++].iov_len))
        tell(row, (uintptr_t)list[i].iov_base, (uintptr_t)list[i].iov_base + min_u64(left, list[i].iov_len), began);
    watchpoints_close(opening);
    return (uintptr_t)result;
}

uintptr_t watched_vector(const struct watched_call *row, const uintptr_t *words) {
    return pass_list(row, words, (const struct iovec *)words[1], (unsigned)words[2]);
}

uintptr_t watched_message(const struct watched_call *row, const uintptr_t *words) {
    const struct msghdr *message = (const struct msghdr *)words[1];
    int opening = watchpoints_open(words[1], end_of(words[1], sizeof *message));
    uintptr_t result = readable(message, sizeof *message) ? pass_list(row, words, message->msg_iov, message->msg_iovlen)
                                                          : watched_real(row, words);
    watchpoints_close(opening);
    return result;
}

static void release(const struct watched_call *row, uintptr_t start, size_t size) {
    watchpoint_faults_tell((struct host_touch){start, end_of(start, size), true, true, .function = row->name});
    watchpoints_remove_in(start, end_of(start, size));
}

/* The program can have its own free, and leave the rest to the C library. */
static size_t size_of_block(const struct watched_call *row, uintptr_t start) {
    static _Atomic enum { UNKNOWN, SAME_MODULE, OTHER_MODULE } known;
    struct module module;
    if (!known)
        known = module_at((uintptr_t)row->real, &module) && module_holds(&module, (uintptr_t)malloc_usable_size)
                    ? SAME_MODULE
                    : OTHER_MODULE;
    return known == SAME_MODULE ? malloc_usable_size((void *)start) : 1;
}

uintptr_t watched_free(const struct watched_call *row, const uintptr_t *words) {
    if (words[0] && watchpoints_exist()) release(row, words[0], size_of_block(row, words[0]));
    return watched_real(row, words);
}

uintptr_t watched_munmap(const struct watched_call *row, const uintptr_t *words) {
    release(row, words[0], words[1]);
    return watched_real(row, words);
}

/* We would undo the program's own protection. */
uintptr_t watched_mprotect(const struct watched_call *row, const uintptr_t *words) {
    struct allocation found;
    watchpoints_remove_in(words[0], end_of(words[0], words[1]));
    if ((int)words[2] != (PROT_READ | PROT_WRITE) &&
        allocations_find_lowest(words[0], end_of(words[0], words[1]), &found) && found.on_host)
        watchpoints_give_up();
    return watched_real(row, words);
}

/* The kernel reads the word of a lock, a semaphore or a condition anew whenever the wait is interrupted. */
uintptr_t watched_word(const struct watched_call *row, const uintptr_t *words) {
    return watched_open(row, words, words[0], end_of(words[0], sizeof(pthread_rwlock_t)));
}

uintptr_t watched_mutex(const struct watched_call *row, const uintptr_t *words) {
    int code = pthread_mutex_trylock((pthread_mutex_t *)words[0]);
    return code == EBUSY ? watched_word(row, words) : (uintptr_t)code;
}

uintptr_t watched_syscall(const struct watched_call *row, const uintptr_t *words) {
    if (words[0] == SYS_io_submit) watchpoints_give_up();
    return words[0] == SYS_futex ? watched_open(row, words, words[1], end_of(words[1], 1))
                                 : watched_pointers(row, words);
}

/* It goes on after the call has returned. */
uintptr_t watched_asynchronous(const struct watched_call *row, const uintptr_t *words) {
    watchpoints_give_up();
    return watched_real(row, words);
}

uintptr_t watched_abort(const struct watched_call *row, const uintptr_t *words) {
    if (work_is_announced && !this_thread.innermost.args && stack_interruption() == INTERRUPTED_NOTHING)
        notices_send(NOTICE_ABORTING, NULL);
    return watched_real(row, words);
}
