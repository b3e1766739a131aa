/* Finds the functions of a static runtime that has no symbols. From 12.9 on, its public functions lie in one row of
 * some 400, and each loads its own name, for the profiler. The unwinder's table says where each function starts.
 *
 * A program's own functions load such names too, as for an error message. The runtime's are told from those by the
 * length of the row, and by the helper that each of them calls first. */
#include "arch/instruction.h"
#include "intercept/runtime_code.h"

enum {
    ROW_MIN = 256, /* so a look at every 256th function finds the row, and leaves most of a large file unread */
    FUNCTION_LARGEST = 2048,
    NAME_LONGEST = 96,
    HOUSEKEEPING_SEARCHED = 1024, /* functions before the row */
    HOUSEKEEPING_BEFORE = 7,      /* __cudaInitModule, the only one of them that has its name */
    HOUSEKEEPING_AFTER = 6,
};

/* .eh_frame_hdr, as every linker writes it. */
struct unwind_table {
    uint8_t encodings[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, entry; /* from the table's own start */
    } rows[];
};

struct search {
    const struct module *module;
    const struct unwind_table *table;
};

struct candidate {
    struct runtime_function function; /* without a symbol, if it loads no name */
    uintptr_t first_callee;
};

static const struct unwind_table *unwind_table_of(const struct module *module) {
    static const uint8_t usual[] = {1, 0x1b, 0x03, 0x3b};
    const Elf64_Phdr *segment = module_segment(module, PT_GNU_EH_FRAME);
    if (!segment || segment->p_memsz < sizeof(struct unwind_table)) return NULL;
    if (segment->p_vaddr % _Alignof(struct unwind_table) != 0) return NULL;
    const struct unwind_table *table = (const void *)(module->bias + segment->p_vaddr);
    if (!module_can_read(module, (uintptr_t)table, segment->p_memsz)) return NULL;
    bool fits = table->count <= (segment->p_memsz - sizeof *table) / sizeof *table->rows;
    return fits && memcmp(table->encodings, usual, sizeof usual) == 0 ? table : NULL;
}

static uintptr_t start_of(const struct search *search, size_t index) {
    return (uintptr_t)search->table + search->table->rows[index].start;
}

/* The name that the instruction at this offset of a function loads, or null. */
static const char *name_loaded_at(const struct module *module, const uint8_t *entry, size_t at, size_t size) {
    const char *name = (const char *)instruction_loaded_address(entry, entry + at, size - at);
    if (!name || !module_can_read(module, (uintptr_t)name, NAME_LONGEST)) return NULL;
    if (!memchr(name, '\0', NAME_LONGEST)) return NULL;
    return starts_with(name, "cuda") || starts_with(name, "__cuda") ? name : NULL;
}

static bool is_function(const struct search *search, uintptr_t address) {
    size_t low = 0;
    for (size_t high = search->table->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(start_of(search, middle) <= address ? &low : &high) = middle;
    }
    return start_of(search, low) == address;
}

/* The bytes are not decoded: one that only looks like a call leads to no function's start. */
static struct candidate examine(const struct search *search, size_t index) {
    struct candidate found = {0};
    if (index >= search->table->count) return found;
    uint8_t *entry = (uint8_t *)start_of(search, index);
    size_t room = index + 1 < search->table->count ? start_of(search, index + 1) - (uintptr_t)entry : 0;
    size_t size = min_u64(room, FUNCTION_LARGEST);
    if (!module_can_read(search->module, (uintptr_t)entry, size)) return found;
    for (size_t at = 0; !found.function.symbol && at < size; at += INSTRUCTION_ALIGNMENT) {
        found.function = (struct runtime_function){name_loaded_at(search->module, entry, at, size), entry, size};
        uintptr_t callee = found.first_callee ? 0 : instruction_call_target(entry + at, size - at);
        if (callee && is_function(search, callee)) found.first_callee = callee;
    }
    return found;
}

static bool is_in_row(struct candidate candidate, uintptr_t helper) {
    return candidate.function.symbol && helper && candidate.first_callee == helper;
}

static void find_housekeeping(struct runtime_code *code, const struct search *search, size_t row) {
    for (size_t index = row; index > HOUSEKEEPING_BEFORE && row - index < HOUSEKEEPING_SEARCHED; index--) {
        const char *symbol = examine(search, index).function.symbol;
        if (!symbol || strcmp(symbol, "__cudaInitModule") != 0) continue;
        code->housekeeping_start = start_of(search, index - HOUSEKEEPING_BEFORE);
        code->housekeeping_end = start_of(search, index + HOUSEKEEPING_AFTER + 1);
        return;
    }
}

static bool take_row_around(struct runtime_code *code, const struct search *search, size_t index) {
    uintptr_t helper = examine(search, index).first_callee;
    size_t end = index;
    while (is_in_row(examine(search, end), helper)) end++;
    size_t first = index;
    while (end > index && is_in_row(examine(search, first - 1), helper)) first--;
    if (end - first < ROW_MIN || end - first > API_COUNT - code->count) return false;
    for (size_t i = first; i < end; i++) code->functions[code->count++] = examine(search, i).function;
    find_housekeeping(code, search, first);
    return true;
}

void runtime_code_from_names(struct runtime_code *code, const struct module *module) {
    struct search search = {module, unwind_table_of(module)};
    for (size_t index = 0; search.table && index < search.table->count; index += ROW_MIN) {
        if (take_row_around(code, &search, index)) return;
    }
}
