/* libFuzzer's target for all that reads a program: its sections and symbols, its headers, and the search for a static
 * runtime by symbols and by the unwinder's table. The input is the file, and also the module that was loaded from it.
 */
#include "arch/prologue.h"
#include "intercept/runtime_code.h"
#include "process/preloadable.h"
#include "support/fuzz.h"
#include "util/elf_file.h"

enum { BEFORE_ROW = 16, INIT_MODULE = 8, ROW = 260, FUNCTIONS = BEFORE_ROW + ROW, SEGMENTS_MAX = 8 };

#define NAMES "\0.text\0cudaRuntimeGetVersion\0__cudaInitModule\0cudaFree"
enum { TEXT = 1, GET_VERSION = 7, INIT_MODULE_NAME = 29, FREE = 46 };

struct __attribute__((packed)) function {
    uint8_t call;
    int32_t callee;
    uint8_t load[3];
    int32_t name;
};

struct program {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Shdr sections[4];
    Elf64_Sym symbols[3];
    char names[160];
    struct {
        uint8_t encodings[4];
        int32_t frames, count, rows[FUNCTIONS + 1][2];
    } unwind;
    struct function functions[FUNCTIONS];
};

#define AT(member) offsetof(struct program, member)
#define SIZE(member) sizeof((struct program *)0)->member

static int32_t function_at(size_t index) { return (int32_t)(AT(functions) + index * sizeof(struct function)); }

/* The first function stores the version. Each in the row calls it, and loads a name. */
static void write_functions(struct program *program) {
    for (size_t i = 0; i <= FUNCTIONS; i++) program->unwind.rows[i][0] = function_at(i) - (int32_t)AT(unwind);
    for (size_t i = 0; i < FUNCTIONS; i++) {
        int32_t name = (int32_t)AT(names) + (i == INIT_MODULE ? INIT_MODULE_NAME : i % 2 ? FREE : GET_VERSION);
        if (i < BEFORE_ROW && i != INIT_MODULE) continue;
        program->functions[i] =
            (struct function){0xe8, function_at(0) - function_at(i) - 5, {0x48, 0x8d, 0x05}, name - function_at(i + 1)};
    }
    memcpy(program->functions, (const uint8_t[]){0x55, 0x48, 0x89, 0xe5, 0xc7, 0x07, 0xc8, 0x32, 0, 0}, 10);
}

static struct program seed_program(void) {
    const uint8_t info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
    struct program program = {
        .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64},
                   .e_machine = EM_X86_64,
                   .e_phoff = AT(segments),
                   .e_phnum = COUNT_OF(program.segments),
                   .e_shoff = AT(sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = COUNT_OF(program.sections),
                   .e_shstrndx = 3},
        .segments = {{.p_type = PT_LOAD, .p_flags = PF_R, .p_memsz = sizeof program},
                     {.p_type = PT_GNU_EH_FRAME, .p_vaddr = AT(unwind), .p_memsz = SIZE(unwind)},
                     {.p_type = PT_INTERP}},
        .sections = {[1] = {TEXT, .sh_addr = AT(functions), .sh_offset = AT(functions), .sh_size = SIZE(functions)},
                     {.sh_type = SHT_SYMTAB, .sh_offset = AT(symbols), .sh_size = SIZE(symbols), .sh_link = 3},
                     {.sh_type = SHT_STRTAB, .sh_offset = AT(names), .sh_size = SIZE(names)}},
        .symbols = {[1] = {GET_VERSION, info, 0, 1, function_at(BEFORE_ROW), sizeof(struct function)},
                    {FREE, info, 0, 1, function_at(0), sizeof(struct function)}},
        .names = NAMES,
        .unwind = {{1, 0x1b, 0x03, 0x3b}, .count = FUNCTIONS + 1},
    };
    write_functions(&program);
    return program;
}

static bool is_inside(struct bytes whole, const void *start, size_t size) {
    return bytes_part(whole, (uintptr_t)start - (uintptr_t)whole.start, size).start != NULL;
}

static void check_file(struct bytes input) {
    struct elf_file file = elf_file_of(input);
    struct bytes text = elf_file_section_named(&file, ".text");
    REQUIRE(!text.start || is_inside(input, text.start, text.size));
    REQUIRE(!file.section_count || is_inside(input, file.sections, file.section_count * sizeof *file.sections));
    for (size_t i = 0; i < file.symbol_count; i++) {
        const char *name = elf_file_function_name(&file, &file.symbols[i]);
        const uint8_t *code = elf_file_code(&file, &file.symbols[i]);
        REQUIRE(!name || is_inside(file.names, name, strlen(name) + 1));
        REQUIRE(!code || is_inside(input, code, file.symbols[i].st_size));
    }
}

/* The loader maps each PT_LOAD, and vouches for nothing else. */
static struct module load(struct bytes input, const char *path) {
    static Elf64_Phdr segments[SEGMENTS_MAX];
    struct module module = {path, (uintptr_t)input.start, (uintptr_t)input.start, segments, 0};
    const elf_header *header = elf_file_of(input).header;
    for (size_t i = 0; header && i < header->e_phnum && i < SEGMENTS_MAX; i++) {
        Elf64_Phdr *segment = &segments[module.segment_count];
        struct bytes row = bytes_part(input, header->e_phoff + i * sizeof *segment, sizeof *segment);
        if (!row.start) break;
        memcpy(segment, row.start, row.size);
        module.segment_count +=
            segment->p_type != PT_LOAD || bytes_part(input, segment->p_vaddr, segment->p_memsz).start;
    }
    return module;
}

/* Returns the major version. */
static int check_search(void (*search)(struct runtime_code *, const struct module *), struct bytes input,
                        const struct module *module) {
    static struct runtime_code code;
    code.count = 0;
    search(&code, module);
    REQUIRE(code.count <= API_COUNT);
    for (const struct runtime_function *found = code.functions; found < code.functions + code.count; found++) {
        REQUIRE(strstr(found->symbol, "cuda") && found->size > 0 && is_inside(input, found->entry, found->size));
        REQUIRE(prologue_movable(found->entry, found->size) <= found->size);
    }
    return runtime_code_major(&code, module);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    struct program program = seed_program();
    struct bytes seed = {(const uint8_t *)&program, sizeof program};
    struct module module = load(seed, fuzz_file(seed.start, seed.size));
    REQUIRE(check_search(runtime_code_from_symbols, seed, &module) == 13);
    REQUIRE(check_search(runtime_code_from_names, seed, &module) == 13);
    fuzz_seed(seed.start, seed.size);
    fuzz_seed(seed.start, AT(unwind));
    program.segments[1].p_vaddr++; /* a misaligned table, which only UBSan can see being read */
    fuzz_seed(seed.start, seed.size);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct bytes input = {bytes, size};
    struct module module = load(input, fuzz_file(bytes, size));
    check_file(input);
    check_search(runtime_code_from_symbols, input, &module);
    check_search(runtime_code_from_names, input, &module);
    REQUIRE(!preloadable_obstacle(module.name) || memcmp(bytes, ELFMAG, SELFMAG) == 0);
    scratch_reset();
    return 0;
}
