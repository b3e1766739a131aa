/* What arch/abi.h lists, for 64-bit Arm. */
#pragma once

#define CPU_NAME "aarch64"
#define CPU_ELF_MACHINE EM_AARCH64

#define ARGS_INTEGER_REGISTERS 8
#define BY_CONVENTION(system_v, aapcs) aapcs

#define ADDRESS_TAG 0xff00000000000000

#define RELOCATION_ABSOLUTE R_AARCH64_ABS64
#define RELOCATION_GLOB_DAT R_AARCH64_GLOB_DAT
#define RELOCATION_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define RELOCATION_COPY R_AARCH64_COPY

#define GLIBC_OLDEST "GLIBC_2.17"
#define GLIBC_SPAWN GLIBC_OLDEST
#define GLIBC_QUICK_EXIT "GLIBC_2.24"
#define GLIBC_OLD_QUICK_EXIT GLIBC_OLDEST

#define INSTRUCTION_ALIGNMENT 4
#define INSTRUCTION_CALL_SIZE 4
#define INSTRUCTION_STUB_SIZE 16
#define INSTRUCTION_SLOT_CALL_SIZE 64

#define PROLOGUE_MAX 12
#define PROLOGUE_MOVED_SIZE 96
#define PROLOGUE_JUMP_SIZE 4
#define PROLOGUE_FAR_JUMP_SIZE 32

#define GATE_THUNK_SIZE 16

/* The linker marks the library as fit for BTI and for signed return addresses only if each of its objects is. */
#ifdef __ASSEMBLER__
#include "property_note.inc"
#endif
