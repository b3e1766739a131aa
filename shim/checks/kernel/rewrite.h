/* Rewrites one kernel into a module of its own that has the checks. It calls no CUDA function. */
#pragma once

#include "ptx/access.h"
#include "ptx/origins.h"
#include "ptx/slice.h"
#include "state/footprint.h"

enum rewrite_check {
    REWRITE_BOUNDS = 1,
    REWRITE_FOOTPRINT = 2,
    REWRITE_UNWRITTEN = 4,
    REWRITE_RACES = 8,
    REWRITE_BARRIERS = 16,
    REWRITE_NANS = 32,
};

#define NO_SHARED_LEFT "it leaves no shared memory for the checks"

/* The parts of a check that a kernel can go without. The first three need a struct block_room. */
enum omission { OMITS_RACES, OMITS_UNWRITTEN_SHARED, OMITS_BARRIERS, OMITS_MASKS, OMITS_NANS, OMISSIONS };

/* What its blocks need of a struct block_room. */
struct room_needs {
    bool has_marks, has_cells, has_atomics, has_copies, has_meetings;
    bool has_small_cells;            /* see small_cells.h */
    bool has_epochs, has_part_warps; /* barriers of a warp, and of some of its lanes */
    bool has_fences;                 /* that can order its contested accesses */
    bool has_clocks; /* its threads have other ways to order their accesses than their block's and warp's barriers */
    bool may_wait;   /* for another block */
    unsigned cell_shift; /* a cell is for two to the power of this many bytes */
};

static inline unsigned room_planes(const struct room_needs *wants) {
    return 3 + 2 * wants->has_atomics + wants->has_copies;
}

static inline bool room_has_large_cells(const struct room_needs *wants) {
    return wants->has_cells && !wants->has_small_cells;
}

static inline bool room_is_needed(const struct room_needs *wants) {
    return wants->has_marks || wants->has_cells || wants->has_meetings;
}

/* A place in the kernel that can report: the accesses of one line through one pointer, or a call. Its pointers lead
 * into the module. */
struct access_site {
    const struct ptx_location *location; /* or null */
    const char *function;
    const char *variable; /* that the pointer always comes from, or null */
    enum ptx_space space; /* generic if it varies */
    enum access_op op;
    uint32_t size; /* of each access; 0 where it varies */
    bool is_guess, is_aligned_down;
};

/* Triton has all of its shared memory in this variable. */
#define TRITONS_SHARED "global_smem"

static const uint32_t LARGEST_BLOCK[3] = {1024, 1024, 1024};

struct named_size {
    const char *name;
    uint64_t size;
    enum ptx_space space;
    uint64_t address; /* of a variable, once the twin is loaded */
};

/* The accesses of one kind through the pointers of one origin. */
struct access_class {
    enum { FROM_ANYWHERE, FROM_ARGUMENT, FROM_VARIABLE } origin;
    size_t index; /* among the roots or the variables */
    enum touch touch;
    size_t rate; /* its index in struct sampling */
    size_t sites;
    bool repeats, is_observed;
    bool is_inexact; /* some of its bytes are never entered */
};

/* All that the host must know to launch it, and to read what it reports. */
struct rewritten {
    struct arena arena;
    struct access_site *sites; /* from 1 on */
    size_t site_count;
    struct access_site *places; /* from 1 on, with only a line and a variable; no two are the same */
    size_t place_count;
    struct ptx_root *roots; /* whose bounds the launch passes */
    size_t root_count;
    struct named_size *variables; /* whose addresses the module's block needs */
    size_t variable_count;
    struct named_size *shared_arrays;
    size_t shared_array_count;
    struct access_class *classes; /* of its footprint */
    size_t class_count;
    unsigned checks, habits; /* of enum rewrite_check and enum kernel_habit */
    uint64_t *parameter_sizes;
    size_t parameter_count;
    uint32_t block[3]; /* the most threads along each axis for which its checks are enough */
    struct room_needs room;
    bool has_fixed_races; /* by its shape and these bytes of its arguments */
    struct argument_bytes *race_inputs;
    size_t race_input_count;
    const char *omissions[OMISSIONS]; /* the reason for each, or null */
    bool uses_table, uses_heap;
    bool is_unchanged; /* it has no test at all */
    bool uses_shadow_table;
    bool writes_unseen;   /* some of its writes to global memory leave no mark in a shadow */
    bool stores_pointers; /* those among its arguments */
    bool has_descriptors; /* through which it makes accesses that are not checked */
    bool may_lose_occupancy;
    unsigned registers_max;
    bool is_tritons; /* so a compiler has laid out its shared memory */
    bool may_fuse;   /* a product of floats with a sum, as the compiler chooses */
    bool is_unoptimized, bypasses_cache;
};

/* The bytes of its struct launch_block. */
size_t rewritten_block_size(const struct rewritten *rewritten);

struct rewrite_request {
    struct ptx_module *module;
    const struct ptx_symbol *kernel;
    bool is_for_graph, has_no_room;
    unsigned registers_max;     /* for each thread; 0 if any number will do */
    unsigned registers_if_free; /* the same, if its blocks do not wait for each other */
    uint32_t block[3];          /* the most threads along each axis */
    unsigned checks;            /* of enum rewrite_check */
    unsigned shared_times;      /* how many times its shared memory a block could have */
};

/* Returns null, or why the kernel must run unchanged. `*text` is from malloc. The caller frees `rewritten->arena`
 * either way. */
const char *rewrite_kernel(struct rewrite_request request, struct rewritten *rewritten, char **text);
