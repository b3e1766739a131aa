/* Leaves the checks the registers that they need. */
#include "checks/kernel/device_abi.h"
#include "checks/kernel/passes.h"

enum { HIDDEN_BITS = 0x08080808 };

static bool is_hidden_bit(const struct ptx_operand *mask) {
    const struct ptx_instruction *only = ptx_only_definition(ptx_plain(mask));
    if (only && ptx_is(only, "mov")) mask = ptx_operand(only, 1);
    return mask->kind == OPERAND_INTEGER && mask->number & HIDDEN_BITS && __builtin_popcountll(mask->number) == 1;
}

/* The assembler turns the tests of a byte's bits into one instruction that fills all seven predicates, as in CUB's
 * radix sort, and gives up if an eighth value is live there. So one bit of each byte is tested in a way that it cannot
 * see through. */
static void keep_predicate_free(struct pass *pass, const struct ptx_instruction *test) {
    const struct ptx_register *tested = ptx_plain(ptx_operand(test, 1));
    struct ptx_instruction *masking = tested ? ptx_operand(test, 1)->source : NULL;
    if (!masking || !ptx_is(masking, "and.b32") || !is_hidden_bit(ptx_operand(masking, 2))) return;
    const char *zero = COMPUTE(pass, &masking->after, 32, "ld.const.u32", "[" MODULE_BLOCK "+%zu]",
                               offsetof(struct module_block, zero));
    EMIT(pass, &masking->after, "or.b32 %s, %s, %s;", tested->spelling, tested->spelling, zero);
}

/* A warp that has given its registers to others has too few for the checks, so each keeps those that it starts with. */
void pass_registers(struct pass *pass) {
    FOR_EACH_INSTRUCTION(each, pass->function) {
        if (ptx_is(each, "setp")) keep_predicate_free(pass, each);
        if (ptx_is(each, "setmaxnreg")) each->instead[VERSION_PLAIN] = each->instead[VERSION_FAST] = "";
    }
}
