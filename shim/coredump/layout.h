/* The parts of a GPU core dump that we read. It is an ELF file whose sections are tables. A table names the entry that
 * it belongs to by sh_link, the parent's section, and sh_info, the index there:
 *
 *   device ─┬─ SM ── block ── warp ── lane ── call
 *           ├─ grid ── arguments
 *           └─ context ── module ── cubin
 *
 * Newer drivers add fields at the end of an entry, so a field past an entry's size reads as 0. */
#pragma once

#include <elf.h>

enum { DUMP_MACHINE = 190, DUMP_VERSION = 7 /* in EI_ABIVERSION */ };

#define SECTION_CUBIN (SHT_LOUSER + 7) /* with its addresses as they were on the GPU */
#define SECTION_CALLS (SHT_LOUSER + 8)
#define SECTION_DEVICES (SHT_LOUSER + 9)
#define SECTION_SMS (SHT_LOUSER + 11)
#define SECTION_GRIDS (SHT_LOUSER + 12)
#define SECTION_BLOCKS (SHT_LOUSER + 13)
#define SECTION_WARPS (SHT_LOUSER + 14)
#define SECTION_LANES (SHT_LOUSER + 15)
#define SECTION_ARGUMENTS (SHT_LOUSER + 18)

/* Offsets in an entry. Addresses and ids take 8 bytes, all else 4. */
enum { SM_EXCEPTION = 8, SM_HAS_ADDRESS = 12, SM_ADDRESS = 16 };
enum { GRID_ID = 0, GRID_KERNEL_ADDRESS = 24, GRID_GRID = 72, GRID_BLOCK = 84 };
enum { BLOCK_GRID_ID = 0, BLOCK_INDEX = 8 };
enum { WARP_ADDRESS = 0, WARP_ACTIVE_LANES = 16, WARP_HAS_TRAPPED = 20, WARP_HAS_ADDRESS = 24 };
enum { LANE_ADDRESS = 0, LANE_NUMBER = 16, LANE_THREAD = 20, LANE_EXCEPTION = 32 };
enum { CALL_RETURN_ADDRESS = 8, CALL_LEVEL = 16 };

enum { WARP_SIZE = 32, EXCEPTION_ASSERT = 12, SYMBOL_IS_KERNEL = 0x10 /* in st_other */ };
