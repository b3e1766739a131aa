/* An index of the PTX that makes up one loaded module: its symbols, and where their text is. It has one unit for each
 * object that was linked. The bodies of functions are parsed only when a kernel needs them (ptx/parse.h). */
#pragma once

#include "ptx/declaration.h"
#include "util/bytes.h"

enum { PTX_BYTES_MAX = 128 << 20 };

#define PTX_TOO_LARGE "its module has more than 128 MiB of PTX"

/* A line of the source. */
struct ptx_location {
    const char *file;
    uint64_t file_size; /* when it was compiled, or 0 */
    int line;
    const char *function;              /* the symbol of the inlined function that holds it, or null */
    const struct ptx_location *caller; /* of that function */
};

struct ptx_unit {
    const char *text;
    const char *target;
    unsigned version;                    /* 807 for 8.7 */
    bool is_unoptimized;                 /* as with -G */
    bool bypasses_cache;                 /* as with -Xptxas -dlcm=cg */
    bool never_fuses;                    /* as with -Xptxas --fmad=false */
    const struct ptx_symbol **functions; /* that it defines, in order */
    size_t function_count;
    struct arena_map symbols;
    struct arena_map files;                /* a struct ptx_location by each file's number */
    const char *strings, *strings_end;     /* its section .debug_str */
    const struct ptx_location **locations; /* by the line of the text, where that has lost its .loc; or null */
    uint8_t *machine_floats;               /* by the same: what its code in the cubin has, of enum machine_float */
    size_t location_count;
};

/* From sm_70 on, each lane of a warp runs by itself. */
bool ptx_has_independent_lanes(const struct ptx_unit *unit);

struct ptx_symbol {
    const char *name, *spelling;
    struct ptx_unit *unit;
    struct ptx_variable *variable; /* null for a function */
    bool is_kernel, is_defined, is_visible, is_weak;
    const char *start, *end; /* of a function's text, from its .entry or .func on */
    uint32_t line;
};

/* Zeroed, it is empty. Call the functions inside arena_try of its arena. */
struct ptx_module {
    struct arena arena;
    struct ptx_unit **units;
    size_t unit_count;
    struct arena_map visible;
    struct arena_map interned, texts;
    size_t text_bytes;
};

/* Runs work that takes from both the module's arena and another. Returns as arena_try does. */
const char *ptx_module_try(struct ptx_module *module, struct arena *arena, void (*work)(void *), void *data);

/* It copies the text, in which a NUL counts as a line break. `options` has those with which ptxas compiled it. */
struct ptx_unit *ptx_module_add(struct ptx_module *module, struct bytes text, struct bytes options);

/* What a name means in a unit, as a linker would have it. Null if the unit does not declare it. */
const struct ptx_symbol *ptx_module_find(const struct ptx_module *module, const struct ptx_unit *unit, const char *name,
                                         size_t length);

/* Null if there is none of this name, or if several units have one of their own. */
const struct ptx_symbol *ptx_module_kernel(const struct ptx_module *module, const char *name);

/* The one lasting copy of a location, whose texts must last. */
const struct ptx_location *ptx_module_location(struct ptx_module *module, struct ptx_location location);

/* The text at a label of the unit's .debug_str, or "?". */
const char *ptx_module_string(struct ptx_module *module, const struct ptx_unit *unit, const char *label);
