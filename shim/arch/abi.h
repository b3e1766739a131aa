/* The numbers and names that depend on the processor. Its folder, which the Makefile puts on the include path, defines
 * them all as macros, so that assembly can include this too:
 *
 *   CPU_NAME, CPU_ELF_MACHINE  the processor, for people and in a file's header
 *   ARGS_INTEGER_REGISTERS     how many integer arguments are passed in registers
 *   BY_CONVENTION              picks its own from the values that functions.def gives for each calling convention
 *   ADDRESS_TAG                the bits of a pointer that the processor ignores
 *   RELOCATION_*               the types of the dynamic relocations that bind a symbol
 *   GLIBC_*                    the versions under which the C library has its functions
 *   INSTRUCTION_*, PROLOGUE_*  the sizes that instruction.h and prologue.h speak of
 *   GATE_THUNK_SIZE            the distance from one thunk to the next
 */
#pragma once

#include "cpu_abi.h"
