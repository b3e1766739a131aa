#include "checks/api/retries.h"

#include "process/fork_guard.h"
#include "process/settings.h"
#include "process/thread_memory.h"
#include "report/this_process.h"
#include "stack/capture.h"
#include "stack/python.h"
#include "util/hash.h"

#define ALLOCATIONS                                                                               \
    "cu@(daMalloc*|daHost@(Alloc|Register)|MemAlloc*|MemHost@(Alloc|Register)|MemAddressReserve|" \
    "@(Mem|Array?(3D)|MipmappedArray)Create)"
#define FREES "cu@(daFree*|MemFree*|MemRelease|?(Mipmapped)ArrayDestroy|*MemPoolTrimTo|*HostUnregister)"
#define LAUNCHES "cu?(da)@(Launch*Kernel*|GraphLaunch)"

enum { AWAITED_MAX = 16, LAUNCHES_MAX = 10000, SIZE_UNKNOWN = -1 };

struct request {
    const char *call;
    uintptr_t result; /* the address of the variable that gets the allocation */
    uint64_t scope;   /* tells apart the variables that have this address in turn */
    uint64_t size;
    uint64_t test;
};

struct failed {
    struct request request;
    struct attempt *attempt;
    uint64_t site;

    /* What the thread has done since. */
    bool has_read_error, has_freed, has_allocated;
    unsigned launches;
};

struct awaited {
    size_t count;
    struct failed failures[AWAITED_MAX]; /* oldest first */
};

static THREAD_LOCAL void *own;

static bool is_following(void) { return this_thread.followers & CHECK_API; }

static uint64_t size_of(const struct call *call) {
    const struct api_function *function = call->hook->function;
    struct arg args[ARGS_MAX];
    uint64_t size = SIZE_UNKNOWN;
    bool counts_bytes = !strstr(call_name(call), "Array");
    for (size_t i = 0, count = args_decode(function, call->args, args); counts_bytes && i < count; i++) {
        if (glob_matches("@(?(byte)size|?(extent.)width|WidthInBytes)", args[i].name)) size = args[i].number;
        if (glob_matches("?(extent.)@([Hh]eight|depth)", args[i].name)) size *= args[i].number;
    }
    return size;
}

/* Each call of a function such as `allocate(size)` has its local variable at the same address. What differs is the
 * callers of the frame that holds it, or the line of Python. */
static uint64_t scope_of(uintptr_t variable) {
    struct raw_stack callers = {.hash = 0};
    if (variable > (uintptr_t)__builtin_frame_address(0)) stack_capture_slots(&callers, (const void *)variable, NULL);
    return hash_number(callers.depth ? callers.hash : HASH_START, (uintptr_t)python_capture());
}

static struct request request_of(const struct call *call) {
    return (struct request){call_name(call), call_word(call, 0), scope_of(call_word(call, 0)), size_of(call),
                            hash_text(HASH_START, this_process_test())};
}

static bool is_same_variable(const struct request *a, const struct request *b) {
    return a->result == b->result && a->scope == b->scope;
}

/* Other memory needs another variable. But a program that checks nothing also asks for the same size twice, for a
 * buffer on the device and one on the host. So it must have shown that it saw the failure, unless it has no way to. */
static bool is_fallback(const struct failed *failed, const struct request *next) {
    bool is_other_kind = strcmp(failed->request.call, next->call) != 0;
    bool is_substitute = is_other_kind && (strstr(next->call, "Managed") || !starts_with(next->call, "cuda"));
    return failed->has_read_error || failed->has_freed || is_substitute;
}

static bool is_retry(const struct failed *failed, const struct request *next) {
    const struct request *first = &failed->request;
    bool is_same_size = next->size == first->size;
    if (next->test != first->test) return false;
    if (is_same_variable(first, next)) return is_same_size || (next->size && !failed->launches);
    if (failed->launches || failed->has_allocated) return false;
    if (next->result == first->result) return is_same_size || (next->size && failed->has_read_error);
    return is_same_size && next->size != (uint64_t)SIZE_UNKNOWN && is_fallback(failed, next);
}

/* `retried_by` is null if no retry will come. */
static void end(struct awaited *awaited, size_t index, const char *retried_by) {
    struct failed *failed = &awaited->failures[index];
    struct attempt *attempt = failed->attempt;
    memmove(failed, failed + 1, (--awaited->count - index) * sizeof *failed);
    if (!awaited->count) this_thread.followers &= ~CHECK_API;
    if (retried_by) {
        attempts_take_back(attempt, retried_by);
    } else {
        attempts_settle(attempt);
    }
}

static void end_with_thread(void *memory) {
    for (struct awaited *awaited = memory; awaited->count;) end(awaited, 0, NULL);
}

bool retries_may_follow(const struct call *call, int code) {
    return code == CODE_OUT_OF_MEMORY && glob_matches(ALLOCATIONS, call_name(call));
}

bool retries_repeat(const struct call *call, uint64_t site) {
    struct awaited *awaited = own;
    if (!is_following()) return false;
    struct request request = request_of(call);
    for (struct failed *failed = awaited->failures; failed < awaited->failures + awaited->count; failed++) {
        const struct request *first = &failed->request;
        if (failed->site != site || !is_same_variable(first, &request) || first->test != request.test) continue;
        if (failed->launches && first->size != request.size) continue; /* it has gone on without the first */
        *failed = (struct failed){.request = request, .attempt = failed->attempt, .site = site};
        attempts_repeat(failed->attempt);
        return true;
    }
    return false;
}

void retries_await(const struct call *call, uint64_t site, struct attempt *attempt) {
    struct awaited *awaited = thread_memory(&own, sizeof *awaited, end_with_thread);
    if (!awaited) {
        attempts_settle(attempt);
        return;
    }
    if (awaited->count == AWAITED_MAX) end(awaited, 0, NULL);
    awaited->failures[awaited->count++] =
        (struct failed){.request = request_of(call), .attempt = attempt, .site = site};
    this_thread.followers |= CHECK_API;
}

/* A retry that succeeds at the third try makes good the first failure too, whatever the second try's variable. */
static void follow_allocation(struct awaited *awaited, const struct call *call) {
    struct request requests[AWAITED_MAX + 1];
    requests[0] = request_of(call);
    size_t count = 1;
    for (size_t i = awaited->count; i-- > 0;) {
        struct failed *failed = &awaited->failures[i];
        bool is_retried = is_retry(failed, &requests[0]);
        for (size_t k = 1; k < count; k++)
            is_retried |= strcmp(requests[k].call, failed->request.call) != 0 && is_retry(failed, &requests[k]);
        failed->has_allocated = true;
        if (is_retried) requests[count++] = failed->request;
        if (is_retried) end(awaited, i, call_name(call));
    }
}

enum role { ROLE_NOT_KNOWN, ROLE_NONE, ROLE_ALLOCATES, ROLE_FREES, ROLE_LAUNCHES, ROLE_READS_ERROR };

/* The globs take longer than most calls. */
static enum role role_of(const struct call *call) {
    static _Atomic uint8_t roles[API_COUNT];
    _Atomic uint8_t *role = &roles[call->hook->function - api_functions];
    const char *name = call_name(call);
    if (*role == ROLE_NOT_KNOWN) {
        *role = glob_matches(ALLOCATIONS, name)         ? ROLE_ALLOCATES
                : glob_matches(FREES, name)             ? ROLE_FREES
                : glob_matches(LAUNCHES, name)          ? ROLE_LAUNCHES
                : strcmp(name, "cudaGetLastError") == 0 ? ROLE_READS_ERROR
                                                        : ROLE_NONE;
    }
    return *role;
}

/* HALT cannot wait long for a retry, and a launch is the sign that the program has gone on. */
void retries_follow(const struct call *call, int code) {
    if (!is_following()) return;
    struct awaited *awaited = own;
    enum role role = role_of(call);
    if (code == CODE_SUCCESS && role == ROLE_ALLOCATES) follow_allocation(awaited, call);
    bool reads_error = code == CODE_OUT_OF_MEMORY && role == ROLE_READS_ERROR;
    bool frees = code == CODE_SUCCESS && role == ROLE_FREES && call_word(call, 0);
    unsigned launches_max = settings()->halt == HALT_NEVER ? LAUNCHES_MAX : 1;
    for (size_t i = awaited->count; i-- > 0;) {
        struct failed *failed = &awaited->failures[i];
        failed->has_read_error |= reads_error;
        failed->has_freed |= frees;
        failed->launches += role == ROLE_LAUNCHES;
        if (failed->launches == launches_max) end(awaited, i, NULL);
    }
}

/* The failures are the parent's. */
static void forget(void) {
    if (own) ((struct awaited *)own)->count = 0;
    this_thread.followers &= ~CHECK_API;
}

IN_FORKED_CHILD(forget)
