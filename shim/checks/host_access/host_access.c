/* The `host-access` finding: a segmentation fault on device memory, or on an allocation that was freed. */
#include <inttypes.h>

#include "arch/frame.h"
#include "checks/check.h"
#include "diagnose/explanation.h"
#include "diagnose/memory_kinds.h"
#include "process/lock.h"
#include "process/module.h"
#include "process/own_stack.h"
#include "process/settings.h"
#include "process/signal_watch.h"
#include "report/findings.h"
#include "report/lifetime.h"
#include "stack/symbolize.h"
#include "stack/trim.h"
#include "state/history.h"
#include "util/hash.h"
#include "util/scratch.h"

enum { MALLOC_HEADER = 16, LOCK_SECONDS = 5 };

struct access {
    struct pointer pointer; /* unknown, unless the address is in an allocation that the host cannot touch */
    struct allocation next; /* one that starts just after it, where free would look for a size; else of size 0 */
    uintptr_t instruction;
    bool writes;
    bool frees;
    const struct raw_stack *stack;
    const struct python_stack *python;
    uint64_t site;
};

static bool is_freeing(struct stack frames) {
    for (size_t i = 0; i < frames.count && i < 2; i++) {
        if (glob_matches("?(__)?(GI_)?(__)?(libc_)@(?(c)free|realloc)", frames.frames[i].function)) return true;
    }
    return false;
}

static bool is_in_driver(struct stack frames) {
    return frames.count && frames.frames[0].module && module_is_driver(frames.frames[0].module);
}

static void explain(const struct access *access, bool in_driver, struct explanation *explanation) {
    const struct pointer *pointer = &access->pointer;
    const struct memory_kind *kind = &memory_kinds[pointer->allocation.kind];
    const char *deed = in_driver ? "a CUDA call took for host memory" : access->writes ? "it writes to" : "it reads";
    struct phrase why = phrase("only the GPU can reach");
    struct phrase fix =
        phrase("%s", in_driver ? "pass the address of a host variable or buffer there, not a device pointer"
                               : "copy between it and a host buffer with cudaMemcpy and use that buffer here, or "
                                 "allocate it with cudaMallocManaged");
    if (access->frees) {
        deed = "it calls free or delete on";
        why = phrase("only CUDA can free");
        fix = phrase("call %s in its place", kind->runtime_free ? kind->runtime_free : kind->driver_free);
    } else if (pointer->state == POINTER_FREED) {
        why = phrase("was freed %s", phrase_of_release(&pointer->release).chars);
        fix = phrase("free the allocation only after its last use");
    }
    explain_as(explanation, CAUSE_NONE, "%s 0x%" PRIxPTR ", %s %s, which %s", deed, pointer->address,
               pointer_offset(pointer).chars, phrase_of_allocation(&pointer->allocation).chars, why.chars);
    explain_hint(explanation, "%s", fix.chars);
    explain_pointer(explanation, "address", pointer);
}

static void add_finding(void *data) {
    struct access *access = data;
    struct stack frames = stack_symbolize(access->stack, RAW_STACK_DEPTH);
    access->frees = access->next.size && is_freeing(frames);
    if (access->frees) access->pointer = pointer_in_table(access->next.start);
    if (access->pointer.state == POINTER_UNKNOWN) return;
    pointer_narrow(&access->pointer, history_clock() + 1);
    frames = stack_without_c_library(frames);
    const struct context *owner = access->pointer.allocation.owner;
    struct finding finding = {
        .kind = kinds_name(KIND_HOST_ACCESS),
        .severity = SEVERITY_ERROR,
        .message = scratch_printf("segmentation fault: the host touched %s%s",
                                  access->pointer.state == POINTER_FREED ? "freed " : "",
                                  pointer_memory(&access->pointer).chars),
        .stack = stack_with_python(stack_trim(frames, NULL), access->python),
        .gpu = owner ? owner->gpu : NULL,
    };
    struct explanation explanation = {0};
    explain(access, is_in_driver(frames), &explanation);
    explanation_attach(&explanation, &finding);
    findings_add(&finding, access->site);
}

static void report(void *data) {
    struct access *access = data;
    struct raw_stack stack;
    stack_capture_from(&stack, access->instruction);
    access->stack = &stack;
    access->python = python_capture();
    access->site = hash_number(stack.hash, (uintptr_t)access->python);
    if (!lock_acquire_within(LOCK_SECONDS)) return;
    uint64_t errors = findings_error_events();
    if (!findings_repeat(access->site)) lock_run(add_finding, access);
    bool found = findings_error_events() > errors;
    lock_release();
    if (found && settings()->halt != HALT_NEVER) lifetime_halt_at_once();
}

/* A freed allocation's addresses can since have become pages that a handler of the program's guards on purpose. */
static struct pointer find_untouchable(uintptr_t address, bool is_fatal) {
    struct pointer pointer = pointer_in_table(address);
    struct freed_allocation freed;
    if (pointer_is_on_gpu(&pointer)) return pointer;
    bool is_freed = pointer.state == POINTER_UNKNOWN && is_fatal && allocations_find_freed(address, &freed);
    return is_freed && freed.allocation.kind != ALLOCATION_REGISTERED ? pointer_into_freed(address, &freed)
                                                                      : (struct pointer){0};
}

/* A signal that came while we are off the program's signal stack would run over the frames that we have there. */
static void on_fault(const siginfo_t *info, const ucontext_t *context, bool is_fatal) {
    struct faulting_access fault = frame_faulting_access(context);
    struct access access = {.instruction = fault.instruction, .writes = fault.writes};
    uintptr_t address = (uintptr_t)info->si_addr;
    access.pointer = find_untouchable(address, is_fatal);
    allocations_find_highest(address + 1, address + 1 + MALLOC_HEADER, &access.next);
    if (access.next.start <= address) access.next.size = 0;
    if (access.pointer.state == POINTER_UNKNOWN && !access.next.size) return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    own_stack_run(report, &access);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool start(void) { return settings()->handle_segv; }

/* A process that never starts CUDA keeps its handler of SIGSEGV as it is. */
static int on_init(struct op *op) {
    static atomic_bool is_watching;
    int code = op_next(op);
    if (code == CODE_SUCCESS && !atomic_exchange(&is_watching, true)) signal_watch_segv(on_fault);
    return code;
}

const struct check host_access_check = {.start = start, .on[OP_INIT] = on_init};
