/* Keeps a predicate register free for the checks. The assembler turns the tests of a byte's bits into one instruction
 * that fills all seven, as in CUB's radix sort, and gives up if an eighth value is live there. So one bit of each byte
 * is tested in a way that it cannot see through. */
#include "checks/kernel/device_abi.h"
#include "checks/kernel/passes.h"

enum { HIDDEN_BITS = 0x08080808 };

static bool is_hidden_bit(const struct ptx_operand *mask) {
    const struct ptx_instruction *only = ptx_only_definition(ptx_plain(mask));
    if (only && ptx_is(only, "mov")) mask = ptx_operand(only, 1);
    return mask->kind == OPERAND_INTEGER && mask->number & HIDDEN_BITS && __builtin_popcountll(mask->number) == 1;
}

void pass_predicates(struct pass *pass) {
    FOR_EACH_INSTRUCTION(each, pass->function) {
        const struct ptx_register *tested = ptx_is(each, "setp") ? ptx_plain(ptx_operand(each, 1)) : NULL;
        struct ptx_instruction *masking = tested ? ptx_operand(each, 1)->source : NULL;
        if (!masking || !ptx_is(masking, "and.b32") || !is_hidden_bit(ptx_operand(masking, 2))) continue;
        const char *zero = COMPUTE(pass, &masking->after, 32, "ld.const.u32", "[" MODULE_BLOCK "+%zu]",
                                   offsetof(struct module_block, zero));
        EMIT(pass, &masking->after, "or.b32 %s, %s, %s;", tested->spelling, tested->spelling, zero);
    }
}
