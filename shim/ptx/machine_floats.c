#include "ptx/machine_floats.h"

enum { INSTRUCTION_BYTES = 16, OPCODE_MASK = 0x1ff, PREDICATE_SHIFT = 12, ALWAYS = 7 };
enum { FMUL = 0x20, FADD = 0x21, FFMA = 0x23, DMUL = 0x28, DADD = 0x29, DFMA = 0x2b };

uint8_t machine_floats_in(struct bytes code) {
    uint8_t found = 0;
    for (size_t at = 0; at + INSTRUCTION_BYTES <= code.size; at += INSTRUCTION_BYTES) {
        uint64_t start = bytes_number(code, at, 2);
        uint64_t opcode = start & OPCODE_MASK;
        if (opcode == FADD || opcode == DADD) found |= MACHINE_SUM;
        if (opcode == FFMA || opcode == DFMA) found |= MACHINE_FUSED;
        if ((opcode == FMUL || opcode == DMUL) && start >> PREDICATE_SHIFT == ALWAYS) found |= MACHINE_PRODUCT;
    }
    return found;
}
