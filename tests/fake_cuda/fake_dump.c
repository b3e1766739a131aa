#include "fake_dump.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INNOCENT_START (KERNEL_START - 0x1000)
#define HELPER_START (KERNEL_START + 0x1000)
#define PUT(to, ...) fwrite((const uint8_t[]){__VA_ARGS__}, 1, sizeof((const uint8_t[]){__VA_ARGS__}), to)

struct writer {
    FILE *stream;
    struct fake_file file;
    Elf64_Shdr *sections;
    uint32_t count;
};

static void begin_elf(struct writer *elf, size_t sections) {
    *elf = (struct writer){.sections = calloc(sections, sizeof *elf->sections), .count = 1};
    elf->stream = open_memstream(&elf->file.bytes, &elf->file.size);
    fwrite(&(Elf64_Ehdr){0}, sizeof(Elf64_Ehdr), 1, elf->stream);
}

static uint32_t add(struct writer *elf, Elf64_Shdr section, const void *bytes, size_t size) {
    section.sh_offset = ftell(elf->stream);
    section.sh_size = fwrite(bytes, 1, size, elf->stream);
    elf->sections[elf->count] = section;
    return elf->count++;
}

static struct fake_file end_elf(struct writer *elf, uint16_t type) {
    Elf64_Ehdr header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1, 0x33, 7},
                         .e_type = type,
                         .e_machine = EM_CUDA,
                         .e_shoff = ftell(elf->stream),
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = elf->count < SHN_LORESERVE ? elf->count : 0,
                         .e_shstrndx = 1};
    if (!header.e_shnum) elf->sections[0].sh_size = elf->count;
    fwrite(elf->sections, sizeof *elf->sections, elf->count, elf->stream);
    fclose(elf->stream);
    free(elf->sections);
    memcpy(elf->file.bytes, &header, sizeof header);
    return elf->file;
}

/* The line table. */

static const char INLINED_NAMES[] = "of another unit\0_Z5fetchPKf\0_Z9atomicAddPff";
enum { NAMES_AT = 16, FETCH = 0, ATOMIC_ADD = 12, LINE_BASE = -5, LINE_RANGE = 14, FIRST_SPECIAL = 10 };
enum { COPY = 1, ADVANCE_PC, ADVANCE_LINE, SET_FILE, SET_COLUMN, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };

#define SPECIAL(bytes, lines) (FIRST_SPECIAL + (bytes)*LINE_RANGE - LINE_BASE + (lines))
#define BACK(lines) (0x80 - (lines))
#define INLINE(row, name) 0, 3, 0x90, row, name
#define END_SEQUENCE 0, 1, 1

static void put_text(FILE *to, const char *text) { fwrite(text, 1, strlen(text) + 1, to); }

static void put_leb128(FILE *to, uint64_t number) {
    for (; number >= 0x80; number >>= 7) PUT(to, number | 0x80);
    PUT(to, number);
}

static void start_sequence(FILE *to, uint64_t address) {
    PUT(to, 0, 9, 2);
    fwrite(&address, sizeof address, 1, to);
}

static void put_rows(FILE *to) {
    start_sequence(to, INNOCENT_START);
    PUT(to, ADVANCE_LINE, 39, COPY, ADVANCE_PC, 0x80, 2, END_SEQUENCE);
    start_sequence(to, KERNEL_START);
    PUT(to, ADVANCE_LINE, 9, SET_COLUMN, 0x81, 1, COPY);
    PUT(to, ADVANCE_PC, 0x80, 2, ADVANCE_LINE, 10, COPY);
    PUT(to, INLINE(2, FETCH), ADVANCE_LINE, BACK(15), COPY);
    PUT(to, INLINE(3, ATOMIC_ADD), FIXED_ADVANCE_PC, 0, 1, SET_FILE, 2, SPECIAL(0, 7));
    PUT(to, INLINE(0, 0), SET_FILE, 1, CONST_ADD_PC, ADVANCE_LINE, 10, SPECIAL(15, -1));
    PUT(to, ADVANCE_PC, 0xe0, 3, END_SEQUENCE);
    start_sequence(to, HELPER_START);
    PUT(to, ADVANCE_LINE, 29, COPY, ADVANCE_PC, 0x80, 2, END_SEQUENCE);
}

static struct fake_file line_table(const struct fake_fault *fault) {
    struct fake_file table;
    FILE *to = open_memstream(&table.bytes, &table.size);
    PUT(to, 0, 0, 0, 0, fault->dwarf_version ?: 2, 0, 0, 0, 0, 0, 1);
    if (fault->dwarf_version >= 4) PUT(to, 1);
    PUT(to, 1, LINE_BASE, LINE_RANGE, FIRST_SPECIAL, 0, 1, 1, 1, 1, 0, 0, 0, 1);
    put_text(to, "/opt/cuda/targets/x86_64-linux/include");
    if (fault->folder) put_text(to, fault->folder);
    PUT(to, 0);
    put_text(to, fault->file);
    PUT(to, fault->folder ? 2 : 0, 0x85, 1);
    put_leb128(to, fault->file_size);
    put_text(to, "sm_20_atomic_functions.hpp");
    PUT(to, 1, 0, 0, 0, NAMES_AT, 0, 0, 0);
    uint32_t header_size = ftell(to) - 10;
    put_rows(to);
    fclose(to);
    memcpy(table.bytes, &(uint32_t){table.size - 4}, 4);
    memcpy(table.bytes + 6, &header_size, 4);
    return table;
}

static struct fake_file cubin(const struct fake_fault *fault) {
    static const char NAMES[] = "\0.debug_line\0.debug_str\0_Z8innocentv\0_Z6helperPf";
    enum { DEBUG_LINE = 1, DEBUG_STR = 13, INNOCENT = 24, HELPER = 37, IS_KERNEL = 0x10 };
    const Elf64_Sym symbols[] = {{0},
                                 {INNOCENT, STT_FUNC, IS_KERNEL, 1, INNOCENT_START, 0x100},
                                 {sizeof NAMES, STT_FUNC, IS_KERNEL, 1, KERNEL_START, 0x400},
                                 {HELPER, STT_FUNC, 0, 1, HELPER_START, 0x100}};
    struct writer elf;
    begin_elf(&elf, 5);
    uint32_t names = add(&elf, (Elf64_Shdr){.sh_type = SHT_STRTAB}, NAMES, sizeof NAMES);
    put_text(elf.stream, fault->kernel);
    elf.sections[names].sh_size += strlen(fault->kernel) + 1;
    add(&elf, (Elf64_Shdr){.sh_type = SHT_SYMTAB, .sh_link = names}, symbols, sizeof symbols);
    if (fault->file) {
        struct fake_file table = line_table(fault);
        add(&elf, (Elf64_Shdr){DEBUG_LINE, SHT_PROGBITS}, table.bytes, table.size);
        add(&elf, (Elf64_Shdr){DEBUG_STR, SHT_PROGBITS}, INLINED_NAMES, sizeof INLINED_NAMES);
        free(table.bytes);
    }
    return end_elf(&elf, ET_EXEC);
}

/* The tables. The second entry of each is the one that matters. */

enum table { CUBIN = 7, CALLS, DEVICES, SMS = 11, GRIDS, BLOCKS, WARPS, LANES, ARGUMENTS = 18 };

struct sm {
    uint32_t number, unread, exception, has_address;
    uint64_t address;
};

struct grid {
    uint64_t id, unread[2], kernel, more_unread[5];
    uint32_t grid[3], block[3];
};

struct block {
    uint64_t grid_id;
    uint32_t index[3];
};

struct warp {
    uint64_t address;
    uint32_t unread[2], active_lanes, has_trapped, has_address;
};

struct lane {
    uint64_t address, unread;
    uint32_t number, thread[3], exception;
};

struct call_entry {
    uint64_t unread, return_address;
    uint32_t level;
};

static Elf64_Shdr table_under(uint32_t parent, enum table table, size_t entry_size) {
    return (Elf64_Shdr){.sh_type = SHT_LOUSER + table, .sh_link = parent, .sh_info = 1, .sh_entsize = entry_size};
}

#define ADD_TABLE(elf, table, parent, entries) \
    add(elf, table_under(parent, table, sizeof *(entries)), entries, sizeof(entries))
#define TRIPLE(values) \
    { (values)[0], (values)[1], (values)[2] }

static void add_warp(struct writer *elf, uint32_t sm_table, const struct fake_fault *fault) {
    int64_t exception = fault->has_ended ? 0 : fault->exception;
    bool has_address = exception > 0 && exception != FAKE_ASSERT;
    struct block blocks[] = {{1}, {fault->has_ended ? 1 : 2, TRIPLE(fault->block)}};
    struct warp warps[] = {{0},
                           {.address = has_address ? fault->address : 0,
                            .active_lanes = 1U << fault->lane,
                            .has_trapped = exception && !has_address,
                            .has_address = has_address}};
    struct lane lanes[] = {{.number = (fault->lane + 1) % 32},
                           {.address = exception ? fault->address + 16 : INNOCENT_START,
                            .number = fault->lane,
                            .thread = TRIPLE(fault->thread),
                            .exception = exception > 0 ? exception : 0}};
    struct call_entry calls[] = {{.return_address = AT_CALL + 16}};
    uint32_t warp_table = ADD_TABLE(elf, WARPS, ADD_TABLE(elf, BLOCKS, sm_table, blocks), warps);
    uint32_t lane_table = ADD_TABLE(elf, LANES, warp_table, lanes);
    if (exception && fault->address == AT_HELPER) ADD_TABLE(elf, CALLS, lane_table, calls);
}

struct fake_file fake_dump(const struct fake_fault *fault) {
    bool sm_knows = fault->exception > 0 && fault->exception != FAKE_ASSERT;
    uint64_t devices[2] = {0};
    struct sm sms[] = {{0}, {1, 0, sm_knows ? fault->exception : 0, sm_knows, sm_knows ? fault->address : 0}};
    struct grid grids[] = {
        {1, .kernel = INNOCENT_START, .grid = {9, 9, 9}, .block = {9, 9, 9}},
        {2, .kernel = KERNEL_START, .grid = TRIPLE(fault->shape.grid), .block = TRIPLE(fault->shape.block)}};
    struct writer elf;
    begin_elf(&elf, 16 + fault->empty_sections);
    add(&elf, (Elf64_Shdr){.sh_type = SHT_STRTAB}, "", 1);
    for (size_t i = 0; i < fault->empty_sections; i++) add(&elf, table_under(0, LANES, sizeof(struct lane)), "", 0);

    uint32_t device_table = ADD_TABLE(&elf, DEVICES, 0, devices);
    ADD_TABLE(&elf, ARGUMENTS, ADD_TABLE(&elf, GRIDS, device_table, grids), fault->arguments);
    add_warp(&elf, ADD_TABLE(&elf, SMS, device_table, sms), fault);
    struct fake_file code = cubin(fault);
    add(&elf, table_under(0, CUBIN, 0), code.bytes, code.size);
    free(code.bytes);
    return end_elf(&elf, ET_CORE);
}
