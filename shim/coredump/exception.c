#include "coredump/exception.h"

#include "coredump/layout.h"
#include "util/scratch.h"

/* The numbers are those of CUDBGException_t. Drivers from CUDA 13.1 on no longer report 1 to 3, 11, 13, 15 and 16. */
static const struct {
    int64_t kind;
    int code;
    const char *name;
} kinds[] = {
    {EXCEPTION_TRAP, 719, "trap"},
    {UINT32_MAX, 0, "unknown exception"},
    {1, 700, "illegal address"},
    {2, 0, "stack overflow"},
    {3, 714, "overflow of the hardware's stack"},
    {4, 715, "illegal instruction"},
    {5, 700, "shared or local address out of range"},
    {6, 716, "misaligned address"},
    {7, 717, "wrong address space"},
    {8, 718, "jump to an invalid address"},
    {9, 714, "overflow of the hardware's stack"},
    {10, 700, "illegal address"},
    {11, 716, "misaligned address"},
    {EXCEPTION_ASSERT, 710, "assert"},
    {13, 0, "failed system call on the GPU"},
    {14, 700, "illegal address"},
    {15, 0, "system-wide atomic on memory that cannot migrate"},
    {16, 0, "invalid system-wide atomic"},
    {17, 0, "cluster address out of range"},
    {18, 0, "access to a block of the cluster that is not running"},
    {19, 0, "stack canary overwritten"},
    {20, 0, "illegal access to tensor memory"},
    {21, 721, "tensor memory left allocated"},
    {22, 0, "call that needs a newer driver"},
    {23, 718, "jump to a misaligned address"},
    {24, 0, "overflow of the program counter"},
    {25, 0, "misaligned register"},
    {26, 715, "illegal instruction"},
    {27, 715, "illegal parameter of an instruction"},
    {28, 0, "register out of range"},
    {29, 0, "constant address out of range"},
    {30, 700, "illegal address"},
    {31, 0, "arrival at an mbarrier that is locked or expects no more"},
    {32, 0, "uncorrectable error in an access within the cluster"},
    {33, 0, "overflow of the API's stack"},
    {34, 0, "operation on a block that is not running"},
    {35, 0, "stack overflow"},
    {36, 0, "failed system call of the tensor memory accelerator"},
};

int exception_code(int64_t kind) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].kind == kind) return kinds[i].code;
    }
    return 0;
}

const char *exception_name(int64_t kind) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].kind == kind) return kinds[i].name;
    }
    return scratch_printf("exception %u", (unsigned)kind);
}

/* An entry of a table. One that does not exist has no bytes, and so its fields are 0. */
struct entry {
    uint64_t section, index;
    struct bytes bytes;
};

static struct entry entry_at(const struct elf_file *dump, uint32_t type, uint64_t section, uint64_t index) {
    struct bytes table = elf_file_section(dump, section);
    uint64_t size = table.start && dump->sections[section].sh_type == type ? dump->sections[section].sh_entsize : 0;
    if (!size || index >= table.size / size) return (struct entry){0};
    return (struct entry){section, index, bytes_part(table, index * size, size)};
}

#define FOR_EACH_ENTRY(each, dump, type, section)                                  \
    for (struct entry each = entry_at(dump, type, section, 0); (each).bytes.start; \
         (each) = entry_at(dump, type, section, (each).index + 1)) /* NOLINT(bugprone-macro-parentheses) */

static struct entry parent_of(const struct elf_file *dump, struct entry child, uint32_t type) {
    const elf_section *section = &dump->sections[child.section];
    return child.bytes.start ? entry_at(dump, type, section->sh_link, section->sh_info) : child;
}

/* The section of that type which belongs to the entry, or one past the last. */
static uint64_t child_of(const struct elf_file *dump, struct entry parent, uint32_t type) {
    for (size_t i = 0; parent.bytes.start && i < dump->section_count; i++) {
        const elf_section *section = &dump->sections[i];
        if (section->sh_type == type && section->sh_link == parent.section && section->sh_info == parent.index)
            return i;
    }
    return dump->section_count;
}

static uint32_t word(struct entry entry, size_t offset) { return (uint32_t)bytes_number(entry.bytes, offset, 4); }

static uint64_t address(struct entry entry, size_t offset) { return bytes_number(entry.bytes, offset, 8); }

static void read_triple(struct entry entry, size_t offset, uint32_t triple[3]) {
    for (size_t i = 0; i < 3; i++) triple[i] = word(entry, offset + 4 * i);
}

static void read_grid(const struct elf_file *dump, struct entry block, struct exception *exception) {
    struct entry device = parent_of(dump, parent_of(dump, block, SECTION_SMS), SECTION_DEVICES);
    uint64_t grids = child_of(dump, device, SECTION_GRIDS);
    FOR_EACH_ENTRY(grid, dump, SECTION_GRIDS, grids) {
        if (address(grid, GRID_ID) != address(block, BLOCK_GRID_ID)) continue;
        exception->kernel_address = address(grid, GRID_KERNEL_ADDRESS);
        read_triple(grid, GRID_GRID, exception->shape.grid);
        read_triple(grid, GRID_BLOCK, exception->shape.block);
        exception->arguments = elf_file_section(dump, child_of(dump, grid, SECTION_ARGUMENTS));
        return;
    }
}

static void set_thread(uint32_t thread[3], uint64_t number, const uint32_t block[3]) {
    thread[0] = (uint32_t)(number % block[0]);
    thread[1] = (uint32_t)(number / block[0] % block[1]);
    thread[2] = (uint32_t)(number / block[0] / block[1]);
}

/* The GPU blames a bad access on all lanes that the warp has when it stops, and the guilty one may have ended by then.
 */
static void widen_to_warp(struct kernel_threads *threads, uint32_t lane, const uint32_t block[3]) {
    const uint32_t *at = threads->first;
    uint64_t number = at[0] + block[0] * (at[1] + (uint64_t)block[1] * at[2]);
    uint64_t size = (uint64_t)block[0] * block[1] * block[2];
    threads->known = KNOWN_BLOCK;
    if (number >= size || number % WARP_SIZE != lane) return;
    uint64_t last = min_u64(number - lane + WARP_SIZE, size) - 1;
    set_thread(threads->first, number - lane, block);
    set_thread(threads->last, last, block);
    threads->known = last == number - lane ? KNOWN_THREAD : KNOWN_WARP;
}

static struct exception of_lane(const struct elf_file *dump, struct entry lane) {
    struct entry warp = parent_of(dump, lane, SECTION_WARPS);
    struct entry block = parent_of(dump, warp, SECTION_BLOCKS);
    struct exception exception = {.kind = word(lane, LANE_EXCEPTION), .lane_address = address(lane, LANE_ADDRESS)};
    if (!exception.kind) exception.kind = EXCEPTION_TRAP;
    bool has_stopped_itself = exception.kind == EXCEPTION_TRAP || exception.kind == EXCEPTION_ASSERT;
    if (!has_stopped_itself && !word(warp, WARP_HAS_ADDRESS)) return exception;
    exception.address = has_stopped_itself ? exception.lane_address - 1 : address(warp, WARP_ADDRESS);
    if (!block.bytes.start) return exception;

    read_grid(dump, block, &exception);
    read_triple(block, BLOCK_INDEX, exception.threads.block);
    read_triple(lane, LANE_THREAD, exception.threads.first);
    exception.threads.known = KNOWN_THREAD;
    if (!has_stopped_itself) widen_to_warp(&exception.threads, word(lane, LANE_NUMBER), exception.shape.block);
    uint64_t calls = child_of(dump, lane, SECTION_CALLS);
    FOR_EACH_ENTRY(call, dump, SECTION_CALLS, calls) {
        if (word(call, CALL_LEVEL) < RETURNS_MAX)
            exception.returns[word(call, CALL_LEVEL)] = address(call, CALL_RETURN_ADDRESS);
    }
    return exception;
}

/* What an entry tells. A warp that ended with its bad store is gone, and then only its SM knows. */
enum evidence { OF_NOTHING, OF_TRAP, OF_KIND, OF_INSTRUCTION, OF_WARP };

static enum evidence evidence_of_lane(const struct elf_file *dump, struct entry lane) {
    struct entry warp = parent_of(dump, lane, SECTION_WARPS);
    uint32_t kind = word(lane, LANE_EXCEPTION);
    if (kind) return kind == EXCEPTION_ASSERT || word(warp, WARP_HAS_ADDRESS) ? OF_WARP : OF_KIND;
    bool is_active = word(warp, WARP_ACTIVE_LANES) >> word(lane, LANE_NUMBER) % WARP_SIZE & 1;
    return is_active && word(warp, WARP_HAS_TRAPPED) ? OF_TRAP : OF_NOTHING;
}

static enum evidence evidence_of_sm(struct entry sm) {
    return !word(sm, SM_EXCEPTION) ? OF_NOTHING : word(sm, SM_HAS_ADDRESS) ? OF_INSTRUCTION : OF_KIND;
}

struct exception exception_find(const struct elf_file *dump) {
    struct exception found = {0};
    enum evidence best = OF_NOTHING;
    for (size_t section = 0; section < dump->section_count && best != OF_WARP; section++) {
        FOR_EACH_ENTRY(sm, dump, SECTION_SMS, section) {
            if (evidence_of_sm(sm) <= best) continue;
            best = evidence_of_sm(sm);
            found = (struct exception){.kind = word(sm, SM_EXCEPTION),
                                       .address = best == OF_INSTRUCTION ? address(sm, SM_ADDRESS) : 0};
        }
        FOR_EACH_ENTRY(lane, dump, SECTION_LANES, section) {
            if (evidence_of_lane(dump, lane) <= best) continue;
            best = evidence_of_lane(dump, lane);
            found = of_lane(dump, lane);
        }
    }
    return found;
}
