#include "process/watchpoint_faults.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "arch/frame.h"
#include "arch/step.h"
#include "process/module.h"
#include "process/own_stack.h"
#include "process/signal_watch.h"
#include "process/this_thread.h"
#include "process/watchpoints.h"

/* A step takes two signals. These keep that to a moment at first, and then to a small share of the time. */
enum { STEPS_AT_ONCE = 8192, STEPS_PER_SECOND = 2000 };

/* After the first, a slow step counts as several, or a timer whose handler takes steps could keep the program from
 * going on for good. One that was only preempted must not use up many. */
enum { STEP_SHARE_OF_TIME = 8, STEP_WEIGHT_MAX = 16 };

/* One instruction can touch several pages. */
enum { PAGES_PER_STEP = 4 };

enum { STRING_OVERREAD = 256 };

static touch_handler *_Atomic handler;
static struct module c_library;
static _Atomic uint64_t losses;
static _Atomic double steps_paid_until;
static _Atomic uint64_t steps_taken;

static THREAD_LOCAL struct {
    uint64_t retried_at;          /* by watchpoints_removals */
    uintptr_t string_read;        /* the last of the C library that met no watchpoint */
    double step_began, step_took; /* the last one */
    int16_t openings[PAGES_PER_STEP];
    uint8_t opening_count, traps_due;
} own;

static void run_handler(void *touch) { handler(touch); }

void watchpoint_faults_tell(struct host_touch touch) {
    if (!handler || this_thread.innermost.args || this_thread.is_in_own_call) return;
    if (!(touch.start = watchpoints_first_hit(touch.start, touch.end, touch.writes))) return;
    int saved_errno = errno;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV); /* the unwinder can be led to a watched page */
    sigdelset(&all, SIGTRAP);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    this_thread.is_in_own_call = true;
    own_stack_run(run_handler, &touch);
    this_thread.is_in_own_call = false;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved_errno;
}

static bool may_step(void) {
    double now = seconds_now();
    double earliest = now - (double)STEPS_AT_ONCE / STEPS_PER_SECOND;
    uint64_t weight = min_u64(1 + (uint64_t)(own.step_took * STEP_SHARE_OF_TIME * STEPS_PER_SECOND), STEP_WEIGHT_MAX);
    if (steps_taken++ < STEPS_AT_ONCE) weight = 1;
    double paid_until = (steps_paid_until > earliest ? steps_paid_until : earliest) + (double)weight / STEPS_PER_SECOND;
    if (paid_until <= now) steps_paid_until = paid_until;
    return paid_until <= now;
}

/* The watchpoint can have gone since the fault. If none has gone since the last try, the fault is the program's. */
static bool may_be_stale(void) {
    uint64_t removals = watchpoints_removals();
    bool has_changed = own.retried_at != removals;
    own.retried_at = removals;
    return has_changed;
}

/* The C library's string functions read whole vectors, past the end of a string, and near a page's end before its
 * start. On some processors they always begin before it, at the start of its block. */
static bool may_be_beside_a_string(uintptr_t address, size_t block) {
    uintptr_t last_in_block = address | (block - 1);
    uintptr_t last_in_page = address | ((uintptr_t)getpagesize() - 1);
    for (uintptr_t byte = address; byte <= last_in_block; byte++) {
        if (watchpoints_first_hit(byte, byte + 1, false)) continue;
        own.string_read = address;
        return true;
    }
    return address - own.string_read <= STRING_OVERREAD ||
           (last_in_page - address < STRING_OVERREAD && !watchpoints_first_hit(last_in_page, last_in_page + 1, false));
}

/* A vector that faults at the start of a page can have begun on the one before. */
static void tell_of_fault(uintptr_t address, struct faulting_access access, const ucontext_t *context) {
    bool is_librarys_read = !access.writes && module_holds(&c_library, access.instruction);
    if (is_librarys_read && may_be_beside_a_string(address, frame_string_block(context))) return;
    size_t size = is_librarys_read ? 1 : frame_access_size(context);
    if (size > sizeof(uintptr_t) && address % (uintptr_t)getpagesize() == 0) size = 1;
    watchpoint_faults_tell(
        (struct host_touch){address, address + size, access.writes, .instruction = access.instruction});
}

/* An atomic instruction is on a flag or a lock, for which the kernel can be asked to wait at any later time. */
static bool on_fault(const siginfo_t *info, ucontext_t *context) {
    uintptr_t address = (uintptr_t)info->si_addr;
    if (info->si_code != SEGV_ACCERR) return false;
    struct faulting_access access = frame_faulting_access(context);
    if (access.executes || !watchpoints_have_page(address)) return may_be_stale();
    own.step_began = seconds_now();
    bool is_atomic = frame_access_is_atomic(context);
    if (!is_atomic) tell_of_fault(address, access, context);
    if (!watchpoints_have_page(address)) return true;
    if (is_atomic || own.opening_count == PAGES_PER_STEP || !step_is_possible(context) || !may_step()) {
        watchpoints_spare(address, is_atomic);
        losses++;
        return true;
    }
    own.openings[own.opening_count++] = (int16_t)watchpoints_open(address, address + 1);
    own.traps_due += step_begin(context);
    return true;
}

static void close_openings(void) {
    while (own.opening_count) watchpoints_close(own.openings[--own.opening_count]);
}

/* A step that meets a second page begins anew, with both open. */
static bool handle(int number, const siginfo_t *info, ucontext_t *context) {
    if (number == SIGTRAP && own.traps_due && step_end(info, context)) {
        own.traps_due--;
        close_openings();
        own.step_took = seconds_now() - own.step_began;
        return true;
    }
    bool is_called_off = own.traps_due && step_call_off(context);
    own.traps_due -= is_called_off;
    bool is_ours = number == SIGSEGV && on_fault(info, context);
    if (is_called_off && !own.traps_due) close_openings();
    return is_ours;
}

/* A handler of the program's must be able to touch a watched page. */
static enum signal_owner filter(int number, const siginfo_t *info, ucontext_t *context) {
    if (handle(number, info, context)) return SIGNAL_OURS;
    return watchpoints_exist() ? SIGNAL_THEIRS_UNBLOCKED : SIGNAL_THEIRS;
}

bool watchpoint_faults_listen(touch_handler *its_handler) {
    if (!atomic_exchange(&handler, its_handler)) {
        module_at((uintptr_t)gnu_get_libc_version(), &c_library);
        signal_watch_filter(filter);
    }
    return watchpoints_exist() || signal_watch_filters();
}

uint64_t watchpoint_faults_take_losses(void) { return losses ? atomic_exchange(&losses, 0) : 0; }
