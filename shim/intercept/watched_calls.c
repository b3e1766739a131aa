#include "intercept/watched_calls.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "intercept/resolve.h"
#include "process/imports.h"
#include "process/readable.h"
#include "process/watchpoint_faults.h"
#include "process/watchpoints.h"
#include "state/allocations.h"

/* All take integers and pointers alone, and `syscall` the most. */
enum { WORDS = 7, VECTORS_MAX = 1024 };

typedef uintptr_t any_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

struct row;
typedef uintptr_t wrapper(const struct row *row, const uintptr_t *words);

struct row {
    const char *name;
    any_function *entry;
    wrapper *wrap;
    bool writes;
    int8_t at, size, count;
    any_function *real;
};

static uintptr_t call(const struct row *row, const uintptr_t *words) {
    return row->real(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
}

static uintptr_t end_of(uintptr_t start, uint64_t size) { return start + min_u64(size, UINTPTR_MAX - start); }

static uintptr_t call_open(const struct row *row, const uintptr_t *words, uintptr_t start, uintptr_t end) {
    int opening = watchpoints_open(start, end);
    uintptr_t result = call(row, words);
    watchpoints_close(opening);
    return result;
}

static void tell(const struct row *row, uintptr_t start, uintptr_t end, bool frees) {
    if (watchpoints_are_near(start, end))
        watchpoint_faults_tell((struct host_touch){start, end, row->writes || frees, frees, .function = row->name});
}

/* A call can move fewer bytes than it has room for, so they are known only after it. */
static uintptr_t pass_buffer(const struct row *row, const uintptr_t *words) {
    uintptr_t start = words[row->at];
    uint64_t unit = words[row->size];
    int opening = watchpoints_open(start, end_of(start, unit * (row->count < 0 ? 1 : words[row->count])));
    intptr_t result = (intptr_t)call(row, words);
    watchpoints_close(opening);
    uint64_t moved = row->count < 0 ? min_u64((uint64_t)result, unit) : (uint64_t)result * unit;
    if (result > 0 && (int)result != -1) tell(row, start, end_of(start, moved), false);
    return (uintptr_t)result;
}

/* An argument that follows a pointer can be its length. */
static uintptr_t pass_pointers(const struct row *row, const uintptr_t *words) {
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (size_t i = 0; i + 1 < WORDS; i++) {
        uintptr_t its_end = end_of(words[i], max_u64(words[i + 1] >> 32 ? 0 : words[i + 1], (uint64_t)getpagesize()));
        if (words[i] < (uintptr_t)getpagesize() || !watchpoints_are_near(words[i], its_end)) continue;
        start = min_u64(start, words[i]);
        end = max_u64(end, its_end);
    }
    return end ? call_open(row, words, start, end) : call(row, words);
}

/* The list can itself lie on a watched page, or nowhere. */
static uintptr_t pass_list(const struct row *row, const uintptr_t *words, const struct iovec *list, size_t count) {
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    count = min_u64(count, VECTORS_MAX);
    int opening = watchpoints_open((uintptr_t)list, end_of((uintptr_t)list, count * sizeof *list));
    if (count && (!readable(list, sizeof *list) || !readable(&list[count - 1], sizeof *list))) count = 0;
    for (size_t i = 0; i < count; i++) {
        start = min_u64(start, (uintptr_t)list[i].iov_base);
        end = max_u64(end, end_of((uintptr_t)list[i].iov_base, list[i].iov_len));
    }
    intptr_t result = (intptr_t)(end ? call_open(row, words, start, end) : call(row, words));
    for (size_t i = 0, left = result > 0 ? (size_t)result : 0; i < count && left;
         left -= min_u64(left, list[i++].iov_len))
        tell(row, (uintptr_t)list[i].iov_base, (uintptr_t)list[i].iov_base + min_u64(left, list[i].iov_len), false);
    watchpoints_close(opening);
    return (uintptr_t)result;
}

static uintptr_t pass_vector(const struct row *row, const uintptr_t *words) {
    return pass_list(row, words, (const struct iovec *)words[1], (unsigned)words[2]);
}

static uintptr_t pass_message(const struct row *row, const uintptr_t *words) {
    const struct msghdr *message = (const struct msghdr *)words[1];
    int opening = watchpoints_open(words[1], end_of(words[1], sizeof *message));
    uintptr_t result = readable(message, sizeof *message) ? pass_list(row, words, message->msg_iov, message->msg_iovlen)
                                                          : call(row, words);
    watchpoints_close(opening);
    return result;
}

static void release(const struct row *row, uintptr_t start, size_t size) {
    tell(row, start, end_of(start, size), true);
    watchpoints_remove_in(start, end_of(start, size));
}

static uintptr_t free_block(const struct row *row, const uintptr_t *words) {
    if (words[0] && watchpoints_exist()) release(row, words[0], malloc_usable_size((void *)words[0]));
    return call(row, words);
}

static uintptr_t unmap_pages(const struct row *row, const uintptr_t *words) {
    release(row, words[0], words[1]);
    return call(row, words);
}

/* We would undo the program's own protection. */
static uintptr_t protect_pages(const struct row *row, const uintptr_t *words) {
    struct allocation found;
    watchpoints_remove_in(words[0], end_of(words[0], words[1]));
    if ((int)words[2] != (PROT_READ | PROT_WRITE) &&
        allocations_find_lowest(words[0], end_of(words[0], words[1]), &found) && found.on_host)
        watchpoints_give_up();
    return call(row, words);
}

/* The signals of a watchpoint are never blocked, but the program reads back what it has set. */

enum { BLOCKS_FAULTS = 1, BLOCKS_TRAPS = 2 };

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

static uintptr_t set_mask(const struct row *row, const uintptr_t *words) {
    static THREAD_LOCAL uint8_t blocked;
    int how = (int)words[0];
    sigset_t wanted = words[1] ? *(const sigset_t *)words[1] : (sigset_t){0};
    sigset_t old = {0};
    unsigned named = take_ours(&wanted);
    if (how == SIG_UNBLOCK) put_back(&wanted, named);
    uintptr_t result = call(row, (uintptr_t[WORDS]){words[0], words[1] ? (uintptr_t)&wanted : 0, (uintptr_t)&old});
    if ((int)result) return result;
    put_back(&old, blocked);
    if (words[2]) memcpy((void *)words[2], &old, NSIG / 8);
    if (words[1])
        blocked = (uint8_t)(how == SIG_BLOCK ? blocked | named : how == SIG_UNBLOCK ? blocked & ~named : named);
    return result;
}

/* For a moment the program's own handler is in place of ours. */
static uintptr_t set_handler(const struct row *row, const uintptr_t *words) {
    bool is_ours = (int)words[0] == SIGSEGV || (int)words[0] == SIGTRAP;
    return is_ours ? call_open(row, words, 0, UINTPTR_MAX) : call(row, words);
}

static uintptr_t set_action(const struct row *row, const uintptr_t *words) {
    static _Atomic uint8_t blocked[NSIG];
    struct sigaction wanted = words[1] ? *(const struct sigaction *)words[1] : (struct sigaction){0};
    unsigned named = take_ours(&wanted.sa_mask);
    uintptr_t result = set_handler(row, (uintptr_t[WORDS]){words[0], words[1] ? (uintptr_t)&wanted : 0, words[2]});
    if ((int)result) return result;
    if (words[2]) put_back(&((struct sigaction *)words[2])->sa_mask, blocked[(int)words[0]]);
    if (words[1]) blocked[(int)words[0]] = (uint8_t)named;
    return result;
}

#define BUFFER(name, writes, at, size, count) ROW(name, pass_buffer, writes, at, size, count)
#define VECTOR(name, writes) ROW(name, pass_vector, writes, 0, 0, 0)
#define MESSAGE(name, writes) ROW(name, pass_message, writes, 0, 0, 0)
#define POINTERS(name) ROW(name, pass_pointers, false, 0, 0, 0)
#define OWN(name, wrap) ROW(name, wrap, false, 0, 0, 0)

enum {
#define ROW(name, ...) ROW_OF_##name,
#include "intercept/watched_calls.def"
#undef ROW
    ROW_COUNT
};

static struct row rows[ROW_COUNT];

#define ROW(name, wrap, ...)                                                                                    \
    static uintptr_t enter_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, \
                                  uintptr_t g) {                                                                \
        return wrap(&rows[ROW_OF_##name], (uintptr_t[WORDS]){a, b, c, d, e, f, g});                             \
    }
#include "intercept/watched_calls.def"
#undef ROW

static struct row rows[ROW_COUNT] = {
#define ROW(name, ...) {#name, enter_##name, __VA_ARGS__, NULL},
#include "intercept/watched_calls.def"
#undef ROW
};

static int by_name(const void *name, const void *row) { return strcmp(name, ((const struct row *)row)->name); }

static void *definition_of(const char *name) {
    struct module ours;
    void *address = resolve_before_us(name, NULL).address;
    if (!address && module_at((uintptr_t)rows, &ours)) {
        struct dynamic dynamic = dynamic_of(&ours);
        address = dynamic_find(&dynamic, name, NULL).address;
    }
    return address ? address : resolve_after_us(name, NULL).address;
}

/* A slot that is not bound yet points into its own module. One that leads to another definition is left alone. */
static void bind_import(const struct import *import, void *data) {
    const struct module *module = data;
    if (import->symbol->st_shndx != SHN_UNDEF || import->type == RELOCATION_COPY) return;
    struct row *row = bsearch(import->name, rows, ROW_COUNT, sizeof *rows, by_name);
    if (!row || (!row->real && !(row->real = definition_of(row->name)))) return;
    bool is_lazy = import->type == RELOCATION_JUMP_SLOT && module_holds(module, import->value);
    if (is_lazy || import->value == (uintptr_t)row->real)
        imports_store(module, import, (const void *)&row->entry, sizeof row->entry);
}

void watched_calls_bind(const struct dynamic *dynamic) { imports_each(dynamic, bind_import, (void *)&dynamic->module); }
