#include "arch/frame.h"

#include <signal.h>

#include "access.h"
#include "arch/abi.h"
#include "encoding.h"

/* Of the syndrome of an exception. */
enum { CLASS_AT = 26, INSTRUCTION_ABORT = 0x20, DATA_ABORT = 0x24, WRITES = 1 << 6, CLEANS_CACHE = 1 << 8 };

/* A function saves the link register where it likes. No call tells the place, but libgcc's context has always begun
 * with that of each register. */
const uintptr_t *frame_return_slot(struct _Unwind_Context *context) {
    const uintptr_t *slot = ((const uintptr_t *const *)context)[LINK];
    return (uintptr_t)slot < _Unwind_GetCFA(context) ? slot : NULL;
}

uintptr_t frame_return_address(const uintptr_t *slot) {
    register uintptr_t address __asm__("x30") = *slot;
    __asm__("hint 7" : "+r"(address)); /* xpaclri */
    return address;
}

/* 0 if the kernel gives none. It comes before the records that can be too large for this space. */
static uint64_t syndrome_of(const mcontext_t *registers) {
    struct esr_context record;
    for (size_t at = 0; at + sizeof record <= sizeof registers->__reserved; at += record.head.size) {
        memcpy(&record, registers->__reserved + at, sizeof record);
        if (record.head.magic == ESR_MAGIC) return record.esr;
        if (!record.head.size) break;
    }
    return 0;
}

static struct access decode(const mcontext_t *registers) {
    return access_decode(word_at((const uint8_t *)registers->pc), registers);
}

struct faulting_access frame_faulting_access(const ucontext_t *context) {
    const mcontext_t *registers = &context->uc_mcontext;
    uint64_t syndrome = syndrome_of(registers);
    uint32_t class = field((uint32_t)syndrome, CLASS_AT, 6);
    struct faulting_access access = {.instruction = registers->pc};
    if (syndrome) {
        access.executes = class == INSTRUCTION_ABORT;
        access.writes = class == DATA_ABORT && (syndrome & (WRITES | CLEANS_CACHE)) == WRITES;
    } else {
        access.executes = registers->fault_address == registers->pc;
        access.writes = !access.executes && decode(registers).writes;
    }
    return access;
}

bool frame_access_is_atomic(const ucontext_t *context) { return decode(&context->uc_mcontext).is_atomic; }

/* The processor can name any byte of the access, and ignores the top byte of an address. */
size_t frame_access_size(const ucontext_t *context) {
    struct access access = decode(&context->uc_mcontext);
    size_t before = (context->uc_mcontext.fault_address - access.start) & ~ADDRESS_TAG;
    return before < access.size ? access.size - before : 1;
}

/* They round the address down to 16 or 32 bytes for vectors, and those that compare round it to a word. */
size_t frame_string_block(const ucontext_t *context) {
    size_t size = decode(&context->uc_mcontext).size;
    return size >= 16 ? 32 : size == 8 ? 8 : 1;
}
