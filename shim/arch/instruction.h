/* Recognizes a few instructions. Each function gives 0 where the code is anything else, or is cut short by `size`.
 * Nothing is decoded, so a search in steps of INSTRUCTION_ALIGNMENT also finds bytes that only look like one. */
#pragma once

#include "arch/abi.h"
#include "util/base.h"

/* Where a direct call leads, which takes INSTRUCTION_CALL_SIZE bytes. */
uintptr_t instruction_call_target(const uint8_t *code, size_t size);

/* Where a direct jump without a condition leads. */
uintptr_t instruction_jump_target(const uint8_t *code, size_t size);

/* The address that position-independent code loads into a register. If that takes several instructions, this is the
 * last, and the others lie between the start of the function and it. */
uintptr_t instruction_loaded_address(const uint8_t *function, const uint8_t *code, size_t size);

/* The constant that is stored through the function's first argument. */
int32_t instruction_stored_constant(const uint8_t *code, size_t size);

/* The slot through which a stub of the PLT jumps. It reads at most INSTRUCTION_STUB_SIZE bytes. */
uintptr_t instruction_stub_slot(const uint8_t *code);

/* The slot through which the call went that returns here, in code without a PLT. It reads at most the
 * INSTRUCTION_SLOT_CALL_SIZE bytes before. */
uintptr_t instruction_call_slot(const uint8_t *returns_to);
