/* The fake driver: the loads, stores, atomics and copies of PTX. */
#include "machine.h"

static size_t element_size(const struct step *step) { return step->type.bits * step->type.parts / 8; }

/* A vector is aligned as a whole. */
static uint64_t vector_address(const struct thread *thread, const struct step *step, size_t index, size_t count) {
    uint64_t address = address_at(thread, step, index, 0);
    if (address & (count * element_size(step) - 1)) fault(FAULT_MISALIGNED);
    return address;
}

void accesses_load(struct thread *thread, const struct step *step) {
    size_t count = item_count(step->operands);
    size_t size = element_size(step);
    uint64_t address = vector_address(thread, step, 1, count);
    if (HAS(step, volatile) || HAS(step, relaxed) || HAS(step, acquire)) thread_polls(thread, 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = (HAS(step, volatile) ? spaces_observe : spaces_load)(thread, address + i * size, size);
        assign(thread, item_at(step->operands, i), step->type.kind == TYPE_SIGNED ? as_type(step->type, value) : value);
    }
}

void accesses_store(struct thread *thread, const struct step *step) {
    const struct operand *values = operand_at(step, 1);
    size_t size = element_size(step);
    uint64_t address = vector_address(thread, step, 0, item_count(values));
    for (size_t i = 0; i < item_count(values); i++)
        (HAS(step, volatile) ? spaces_publish : spaces_store)(thread, address + i * size, size,
                                                              value_of(thread, item_at(values, i)));
}

void accesses_update(struct thread *thread, const struct step *step) {
    size_t at = step->opcode == OP_atom;
    const struct operand *values = operand_at(step, at + 1);
    size_t size = element_size(step);
    uint64_t address = vector_address(thread, step, at, item_count(values));
    if (at) thread_polls(thread, 1);
    for (size_t i = 0; i < item_count(values); i++, address += size) {
        uint64_t old = spaces_load(thread, address, size);
        uint64_t given = value_of(thread, item_at(values, i)) & low_bits(8 * size);
        if (!HAS(step, cas)) spaces_store(thread, address, size, arithmetic_combine(step, old, given));
        if (HAS(step, cas) && old == given) spaces_store(thread, address, size, value_at(thread, step, at + 2));
        if (at) assign(thread, item_at(step->operands, i), old);
    }
}

/* The fourth operand is how much to read, a predicate that says to read nothing, or a policy for the cache. */
static uint64_t bytes_to_read(const struct thread *thread, const struct step *step, uint64_t size) {
    bool has_policy = strstr(step->instruction->opcode, "cache_hint");
    if (HAS(step, bulk) || step->operand_count - has_policy < 4) return size;
    const struct ptx_operand *fourth = ptx_operand(step->instruction, 3);
    uint32_t value = value_at(thread, step, 3);
    if (fourth->kind != OPERAND_REGISTER || !strstr(fourth->reg->declaration->type, ".pred")) return value;
    return value ? 0 : size;
}

/* Every asynchronous copy is made at once. */
void accesses_copy(struct thread *thread, const struct step *step) {
    uint64_t to = address_at(thread, step, 0, 0);
    if (HAS(step, mbarrier)) return mbarriers_count(thread, to, HAS(step, noinc), 0);
    uint64_t from = address_at(thread, step, 1, 1);
    uint32_t size = value_at(thread, step, 2);
    uint64_t read = bytes_to_read(thread, step, size);
    if ((to | (read ? from : 0) | size) & (HAS(step, bulk) ? 15 : size - 1)) fault(FAULT_MISALIGNED);
    for (uint64_t i = 0; i < size; i++)
        spaces_store(thread, to + i, 1, i < read ? spaces_load(thread, from + i, 1) : 0);
    if (HAS(step, bulk) && step->spaces[0] == SPACE_SHARED)
        mbarriers_count(thread, address_at(thread, step, 3, 0), 0, size);
}
