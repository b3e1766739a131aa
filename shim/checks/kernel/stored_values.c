#include "checks/kernel/stored_values.h"

#include <inttypes.h>

#include "checks/kernel/spots.h"

enum { WORD = 4 };

/* The bits of an element that a store writes, from its `half`th word on. */
static const char *bits_of(struct pass *pass, struct arena_text *code, const struct ptx_instruction *store,
                           const struct ptx_operand *element, unsigned half) {
    const char *text = ptx_operand_text(pass->function, element);
    uint64_t bytes = element->kind == OPERAND_REGISTER   ? element->reg->declaration->size
                     : ptx_has(store, "b64 u64 s64 f64") ? 8
                                                         : WORD;
    if (bytes == 2) return COMPUTE(pass, code, 32, "mov.b32", "{%s, %s}", text, text);
    if (bytes == WORD) return COMPUTE(pass, code, 32, "mov.b32", "%s", text);
    if (bytes != 8) return COMPUTE(pass, code, 32, "mov.b32", "0");
    const char *whole = COMPUTE(pass, code, 64, "mov.b64", "%s", text);
    return COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", COMPUTE(pass, code, 64, "shr.u64", "%s, %u", whole, 32 * half));
}

static const char *word_of(struct pass *pass, struct arena_text *code, const struct ptx_access *store, uint32_t at) {
    const struct ptx_operand *values = ptx_operand(store->instruction, 1);
    uint32_t each = (uint32_t)max_u64(store->size / max_u64(ptx_item_count(values), 1), 1);
    const char *word = bits_of(pass, code, store->instruction, ptx_item(values, at / each), at % each / WORD);
    for (uint32_t byte = each; byte < min_u64(store->size, WORD); byte += each) {
        const char *next = bits_of(pass, code, store->instruction, ptx_item(values, (at + byte) / each), 0);
        word = COMPUTE(pass, code, 32, "bfi.b32", "%s, %s, %u, %u", next, word, 8 * byte, 8 * each);
    }
    return word;
}

static const char *mixed(struct pass *pass, struct arena_text *code, const char *hash, const char *word) {
    hash = COMPUTE(pass, code, 32, "xor.b32", "%s, %s", hash, COMPUTE(pass, code, 32, "shr.u32", "%s, 15", hash));
    return COMPUTE(pass, code, 32, "mad.lo.u32", "%s, 0x9e3779b1, %s", hash, word);
}

/* Two copies write the same if their sources lie at the same distance. One that reads nothing writes zeros. */
static const char *value_of_copy(struct pass *pass, struct arena_text *code, struct ptx_instruction *copy,
                                 const char *destination) {
    struct ptx_access accesses[ACCESSES_MAX];
    if (access_list(copy, accesses) != ACCESSES_MAX) return COMPUTE(pass, code, 32, "mov.b32", "0");
    struct spot source = spot_of(pass, code, accesses, false);
    const char *distance = COMPUTE(pass, code, 32, "sub.u32", "%s, %s",
                                   COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", source.base), destination);
    distance = COMPUTE(pass, code, 32, "add.s32", "%s, %" PRId64, distance, accesses->address->number);
    const char *value = COMPUTE(pass, code, 32, "brev.b32", "%s", mixed(pass, code, distance, "1"));
    return source.is_active ? COMPUTE(pass, code, 32, "selp.b32", "%s, 0, %s", value, source.is_active) : value;
}

/* Two warps write the same matrix if each pair of their lanes holds the same. */
static const char *value_of_matrix(struct pass *pass, struct arena_text *code, const struct ptx_instruction *store) {
    const struct ptx_operand *values = ptx_operand(store, 1);
    const char *value = bits_of(pass, code, store, ptx_item(values, 0), 0);
    for (size_t i = 1; i < ptx_item_count(values); i++)
        value = mixed(pass, code, value, bits_of(pass, code, store, ptx_item(values, i), 0));
    return value;
}

/* What a store writes to `size` bytes from there on, or a hash of that if they are more than a word. */
static const char *value_of_store(struct pass *pass, struct arena_text *code, const struct ptx_access *store,
                                  uint32_t at, uint32_t size) {
    const char *value = word_of(pass, code, store, at);
    for (uint32_t next = WORD; next < size; next += WORD)
        value = mixed(pass, code, value, word_of(pass, code, store, at + next));
    return value;
}

/* Triton gives one element to several threads, and all of them store it. Their copies can be rounded differently. */
const char *stored_value(struct pass *pass, struct arena_text *code, const struct ptx_access *write, uint32_t at,
                         uint32_t size, const char *address) {
    if (pass->out->is_tritons) return COMPUTE(pass, code, 32, "mov.b32", "0");
    if (ptx_is(write->instruction, "cp")) return value_of_copy(pass, code, write->instruction, address);
    if (ptx_is(write->instruction, "stmatrix wmma")) return value_of_matrix(pass, code, write->instruction);
    return value_of_store(pass, code, write, at, size);
}
