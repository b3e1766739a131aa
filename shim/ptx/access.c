#include "ptx/access.h"

#include <stdlib.h>

enum { MATRIX_ROW = 16, MATRIX_ROWS = 8 };

bool access_is_by_descriptor(const struct ptx_instruction *instruction) {
    return ptx_is(instruction, "tex tld4 suld sust sured cp.async.bulk.tensor cp.reduce.async.bulk.tensor");
}

/* Its `index`th operand in square brackets, which goes with its `index`th space. */
static struct ptx_access access_at(struct ptx_instruction *instruction, size_t index, enum access_op op) {
    struct ptx_access access = {instruction, .space = ptx_space_of(instruction, index), .op = op,
                                .is_in_cluster = ptx_has(instruction, "shared::cluster")};
    for (size_t i = 0; i < instruction->operand_count && !access.address; i++) {
        if (instruction->operands[i].bracket == '[' && index-- == 0)
            access.address = ptx_item(&instruction->operands[i], 0);
    }
    return access;
}

static void set_size(struct ptx_access *access, const struct ptx_operand *bytes) {
    bool is_known = bytes->kind == OPERAND_INTEGER && bytes->number >= 0 && bytes->number <= INT32_MAX;
    access->size = is_known ? (uint32_t)bytes->number : 0;
    access->count = ptx_plain(bytes) && bytes->reg->bits == 32 ? bytes : NULL;
    access->unit = 1;
}

/* After its size, cp.async can have the size that it reads, or a predicate, or a 64-bit policy for the cache. */
static size_t list_copy(struct ptx_instruction *instruction, struct ptx_access accesses[ACCESSES_MAX]) {
    accesses[0] = access_at(instruction, 1, ACCESS_READ);
    accesses[1] = access_at(instruction, 0, ptx_is(instruction, "cp.reduce") ? ACCESS_ATOMIC : ACCESS_WRITE);
    set_size(&accesses[0], ptx_operand(instruction, 2));
    set_size(&accesses[1], ptx_operand(instruction, 2));
    size_t further = ptx_has(instruction, "L2::cache_hint") ? 5 : 4;
    if (ptx_has(instruction, "bulk") || instruction->operand_count < further) return 2;
    const struct ptx_operand *read = ptx_operand(instruction, 3);
    if (read->kind == OPERAND_REGISTER && !read->reg->declaration->size) {
        accesses[0].is_waived = read;
    } else {
        set_size(&accesses[0], read);
    }
    return 2;
}

/* The matrix has lines, which are its rows or its columns, at a stride of so many elements. */
static void size_fragment(struct ptx_access *access) {
    const struct ptx_instruction *instruction = access->instruction;
    char *shape = strstr(instruction->opcode, ".m");
    uint32_t element = ptx_size_of(instruction);
    if (!shape || !element) return;
    uint32_t m = (uint8_t)strtoul(shape + 2, &shape, 10);
    uint32_t n = *shape ? (uint8_t)strtoul(shape + 1, &shape, 10) : 0;
    uint32_t k = *shape ? (uint8_t)strtoul(shape + 1, &shape, 10) : 0;
    uint32_t rows = ptx_has(instruction, "b") ? k : m;
    uint32_t columns = ptx_has(instruction, "a") ? k : n;
    uint32_t lines = ptx_has(instruction, "row") ? rows : columns;
    if (!rows || !columns) return;
    struct ptx_access stride = {.size = rows * columns / lines};
    if (instruction->operand_count > 2) set_size(&stride, ptx_operand(instruction, 2));
    access->unit = (lines - 1) * element;
    access->size = rows * columns / lines * element + (stride.size & 0xffff) * access->unit;
    access->count = stride.count;
    access->lines =
        (struct matrix_lines){lines, rows * columns / lines * element, element, stride.size & 0xffff, stride.count};
}

struct ptx_access access_by_lanes(struct ptx_access access) {
    if (!access.lines.count) return access;
    access.size = access.lines.bytes;
    access.lanes = access.lines.count;
    access.count = NULL;
    return access;
}

static size_t list_all(struct ptx_instruction *instruction, struct ptx_access accesses[ACCESSES_MAX]) {
    if (ptx_is(instruction, "cp.async.ca cp.async.cg cp.async.bulk cp.reduce.async.bulk")) {
        bool is_copy = instruction->operand_count >= 3 && !ptx_has(instruction, "tensor prefetch cp_mask");
        return is_copy ? list_copy(instruction, accesses) : 0;
    }
    enum access_op op = ptx_is(instruction, "ld ldu ldmatrix wmma.load") ? ACCESS_READ
                        : ptx_is(instruction, "atom red")                ? ACCESS_ATOMIC
                                                                         : ACCESS_WRITE;
    if (op == ACCESS_WRITE && !ptx_is(instruction, "st stmatrix wmma.store")) return 0;
    *accesses = access_at(instruction, 0, op);
    if (ptx_is(instruction, "wmma")) {
        size_fragment(accesses);
    } else if (!ptx_is(instruction, "ldmatrix stmatrix")) {
        accesses->size = ptx_size_of(instruction);
    } else if (ptx_has(instruction, "m8n8")) {
        accesses->size = MATRIX_ROW;
        accesses->lanes = ptx_has(instruction, "x1") ? MATRIX_ROWS : ptx_has(instruction, "x2") ? 2 * MATRIX_ROWS : 0;
    }
    return 1;
}

size_t access_list(struct ptx_instruction *instruction, struct ptx_access accesses[ACCESSES_MAX]) {
    size_t kept = 0;
    for (size_t i = 0, count = list_all(instruction, accesses); i < count; i++) {
        const struct ptx_access *access = &accesses[i];
        bool has_base = access->address && (ptx_plain(access->address) || access->address->kind == OPERAND_VARIABLE);
        if (has_base && access->space != SPACE_PARAM && (access->size || access->count)) accesses[kept++] = *access;
    }
    return kept;
}
