#include "checks/host_access.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "core/hash.h"
#include "core/lock.h"
#include "core/module.h"
#include "core/scratch.h"
#include "core/segv.h"
#include "core/settings.h"
#include "explain/explanation.h"
#include "report/findings.h"
#include "report/lifetime.h"
#include "stack/symbolize.h"
#include "stack/trim.h"

enum { STACK_SIZE = 256 * 1024, FAULT_ON_WRITE = 2, MALLOC_HEADER = 16, LOCK_SECONDS = 5 };

struct access {
    struct pointer pointer;
    uintptr_t instruction;
    bool writes;
    bool is_header; /* it is just before the block, where free looks for a size */
    const struct raw_stack *stack;
    const struct python_stack *python;
    uint64_t site;
};

static bool is_freeing(struct stack frames) {
    for (size_t i = 0; i < frames.count && i < 2; i++) {
        if (glob_matches("?(__)?(GI_)*(_)?(libc_)@(?(c)free|realloc)", frames.frames[i].function)) return true;
    }
    return false;
}

static bool is_in_driver(struct stack frames) {
    return frames.count && frames.frames[0].module && module_is_driver(frames.frames[0].module);
}

static void explain(const struct access *access, bool in_driver, struct explanation *explanation) {
    const struct pointer *pointer = &access->pointer;
    const char *deed = access->is_header ? "it calls free or delete on"
                       : in_driver       ? "a CUDA call took for host memory"
                       : access->writes  ? "it writes to"
                                         : "it reads";
    explain_as(explanation, NULL, "%s 0x%" PRIxPTR ", %s %s, which %s", deed, pointer->address,
               pointer_offset(pointer).chars, phrase_of_block(&pointer->block).chars,
               pointer->state == POINTER_FREED
                   ? phrase("was freed %s", phrase_of_release(&pointer->release).chars).chars
                   : "only the GPU can reach");
    explain_pointer(explanation, "address", pointer);
    explain_hint(explanation, "%s",
                 pointer->state == POINTER_FREED ? "free the block only after its last use"
                 : access->is_header             ? "free device memory with cudaFree"
                 : in_driver
                     ? "pass the address of a host variable or buffer there, not a device pointer"
                     : "copy between it and a host buffer with cudaMemcpy and use that buffer here, or allocate "
                       "it with cudaMallocManaged");
}

static void add_finding(void *data) {
    const struct access *access = data;
    struct stack frames = stack_symbolize(access->stack, RAW_STACK_DEPTH);
    if (access->is_header && !is_freeing(frames)) return;
    frames = stack_without_c_library(frames);
    const struct context *owner = access->pointer.block.owner;
    struct finding finding = {
        .kind = "host-access",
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

/* A freed block's addresses can since have become pages that a handler of the program's guards on purpose. */
static bool find_block(struct access *access, uintptr_t address, bool is_fatal) {
    struct pointer *pointer = &access->pointer;
    struct freed_block freed;
    *pointer = (struct pointer){.address = address, .state = POINTER_LIVE};
    access->is_header = blocks_find_lowest(address + 1, address + 1 + MALLOC_HEADER, &pointer->block) &&
                        pointer->block.start > address && !blocks_find(address, &freed.block);
    if (access->is_header) pointer->address = pointer->block.start;
    if (access->is_header || blocks_find(address, &pointer->block)) return !pointer->block.on_host;
    if (!is_fatal || !blocks_find_freed(address, &freed) || freed.block.kind == BLOCK_REGISTERED) return false;
    *pointer = (struct pointer){address, POINTER_FREED, freed.block, freed.release, HOST_ELSEWHERE};
    return true;
}

/* A signal that came while we are off the program's signal stack would run over the frames that we have there. */
static void on_fault(const siginfo_t *info, const ucontext_t *context, bool is_fatal) {
    const greg_t *registers = context->uc_mcontext.gregs;
    struct access access = {.instruction = registers[REG_RIP], .writes = registers[REG_ERR] & FAULT_ON_WRITE};
    if (!find_block(&access, (uintptr_t)info->si_addr, is_fatal)) return;
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    call_on_stack(report, &access, stack + STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    munmap(stack, STACK_SIZE);
}

void host_access_watch(void) { segv_watch(on_fault); }
