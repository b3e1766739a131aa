#include "stack/cpython.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "process/coverage.h"
#include "process/dynamic.h"
#include "process/loader.h"
#include "stack/cpython_data.h"
#include "util/hash.h"

#define FIELD(type, object, offset) (*(type const *)((object) + (offset)))

enum { NONE = -1, OLDEST_MINOR = 9, FIRST_OWNER_WITHOUT_CODE = 3, TAG_BITS = 3 };

/* Without the GIL, the header of each object is longer by this. */
enum { FREE_THREADED_HEADER = 16, TYPE_AT = 8 };

/* Offsets, as each version's headers give them. A frame's `instruction` is an index up to 3.10, and then a pointer. */
static const struct layout {
    int thread_cframe, current_frame;
    int previous, code, instruction, owner;
    int file, name, first_line, line_table, version, bytecode;
} layouts[] = {
    {NONE, 24, 24, 32, 104, NONE, 104, 112, 40, 120, NONE, NONE}, /* 3.9 */
    {NONE, 24, 24, 32, 96, NONE, 104, 112, 40, 120, NONE, NONE},  /* 3.10 */
    {56, 8, 48, 32, 56, 69, 112, 120, 72, 136, NONE, 184},        /* 3.11 */
    {56, 0, 8, 0, 56, 70, 112, 120, 68, 136, 92, NONE},           /* 3.12 */
    {NONE, 72, 8, 0, 56, 70, 112, 120, 68, 136, 92, NONE},        /* 3.13 */
    {NONE, 72, 8, 0, 56, 74, 112, 120, 68, 136, 92, NONE},        /* 3.14 */
    {NONE, 72, 8, 0, 56, 74, 112, 120, 68, 136, 92, NONE},        /* 3.15 */
};

static struct interpreter {
    struct layout at;
    struct cpython_build build;
    const void *code_type;
    int (*is_initialized)(void);
    const char *(*thread_state)(void);
    int (*line_at)(const void *code, int offset);
    int (*offset_in)(const void *frame);
} python;

enum presence { NOT_LOOKED_FOR, BEING_LOOKED_FOR, ABSENT, PRESENT };
static _Atomic enum presence presence;

static bool adopt(const struct module *module) {
    const char *(*get_version)(void) = dynamic_lookup(module, "Py_GetVersion");
    if (!get_version) return false;
    const char *version = get_version();
    long minor = starts_with(version, "3.") ? strtol(version + strlen("3."), NULL, 10) : 0;
    python = (struct interpreter){
        .build = {(int)minor, strstr(version, "free-threading") ? FREE_THREADED_HEADER : 0},
        .code_type = dynamic_lookup(module, "PyCode_Type"),
        .is_initialized = dynamic_lookup(module, "Py_IsInitialized"),
        .thread_state = dynamic_lookup(module, "PyGILState_GetThisThreadState"),
        .line_at = dynamic_lookup(module, "PyCode_Addr2Line"),
        .offset_in = dynamic_lookup(module, "PyUnstable_InterpreterFrame_GetLasti"),
    };
    bool is_known = minor >= OLDEST_MINOR && minor < OLDEST_MINOR + (long)COUNT_OF(layouts);
    bool traces_references = minor < 13 && dynamic_lookup(module, "_Py_PrintReferences"); /* its objects are longer */
    if (!is_known || traces_references || !python.code_type || !python.is_initialized || !python.thread_state ||
        !(minor < 12 ? python.line_at != NULL : python.offset_in != NULL)) {
        coverage_add_gap("cudacheck reads CPython 3.9 to 3.15", "the frames of Python %.*s", (int)strcspn(version, " "),
                         version);
        return false;
    }
    python.at = layouts[minor - OLDEST_MINOR];
    if (minor >= 14 && python.build.header) python.at.owner += sizeof(int); /* the index of the thread's bytecode */
    return true;
}

static _Atomic uintptr_t interpreter_at;

void cpython_note_module(const struct dynamic *dynamic) {
    uintptr_t found = (uintptr_t)dynamic_find(dynamic, "Py_GetVersion", NULL).address;
    if (found && !module_at(interpreter_at, &(struct module){0})) interpreter_at = found;
}

COLD static bool look_for_interpreter(void) {
    struct module module;
    if (!module_at(interpreter_at, &module)) return false;
    loader_keep(module.start);
    return adopt(&module);
}

bool cpython_is_present(void) {
    enum presence known = presence;
    if (known >= ABSENT) return known == PRESENT;
    known = NOT_LOOKED_FOR;
    if (atomic_compare_exchange_strong(&presence, &known, BEING_LOOKED_FOR)) {
        presence = look_for_interpreter() ? PRESENT : ABSENT;
    }
    return presence == PRESENT;
}

static const char *code_field(const char *code, int offset) {
    return FIELD(const char *, code, python.build.header + offset);
}

/* A code object's address is used again once it is freed, so its contents must go into the hash. */
static uint64_t hash_place(uint64_t hash, struct cpython_frame frame) {
    const struct layout *at = &python.at;
    uint64_t place = FIELD(uint32_t, frame.frame, at->instruction);
    if (at->version != NONE) {
        place |= (uint64_t)FIELD(uint32_t, frame.code, python.build.header + at->version) << 32;
    } else {
        place |= (uint64_t)FIELD(uint32_t, frame.code, at->first_line) << 32;
        hash = hash_mix(hash, (uintptr_t)code_field(frame.code, at->name));
        hash = cpython_hash_ends(hash, python.build, code_field(frame.code, at->file),
                                 code_field(frame.code, at->line_table));
    }
    return hash_mix(hash_mix(hash, (uintptr_t)frame.code), place);
}

size_t cpython_frames(struct cpython_frame *frames, size_t most, uint64_t *hash) {
    const struct layout *at = &python.at;
    /* At shutdown, the states of threads that still run are freed. */
    const char *holder = python.is_initialized() ? python.thread_state() : NULL;
    if (holder && at->thread_cframe != NONE) holder = FIELD(const char *, holder, at->thread_cframe);
    const char *frame = holder ? FIELD(const char *, holder, at->current_frame) : NULL;

    size_t count = 0;
    uint64_t places = HASH_START;
    for (; frame && count < most; frame = FIELD(const char *, frame, at->previous)) {
        if (at->owner != NONE && frame[at->owner] >= FIRST_OWNER_WITHOUT_CODE) continue;
        const char *code = (const char *)(FIELD(uintptr_t, frame, at->code) & ~(uintptr_t)TAG_BITS);
        if (!code || code_field(code, TYPE_AT) != python.code_type) continue;
        frames[count] = (struct cpython_frame){frame, code};
        places = hash_place(places, frames[count++]);
    }
    *hash = places;
    return count;
}

const char *cpython_function(struct cpython_frame frame) {
    return cpython_text(python.build, code_field(frame.code, python.at.name));
}

const char *cpython_file(struct cpython_frame frame) {
    return cpython_text(python.build, code_field(frame.code, python.at.file));
}

bool cpython_is_shim(struct cpython_frame frame) { return strcmp(cpython_file(frame), "__init__") == 0; }

/* From 3.11 on we read the table ourselves: PyCode_Addr2Line came to use state that needs the GIL, or a lock. */
int cpython_line(struct cpython_frame frame) {
    const struct layout *at = &python.at;
    if (python.build.minor < 11) {
        int index = FIELD(int, frame.frame, at->instruction);
        int line = python.line_at(frame.code, python.build.minor == 9 ? index : index * CPYTHON_UNIT);
        return line > 0 ? line : 0;
    }
    ptrdiff_t offset = at->bytecode == NONE
                           ? python.offset_in(frame.frame)
                           : FIELD(const char *, frame.frame, at->instruction) - (frame.code + at->bytecode);
    int first_line = FIELD(int, frame.code, python.build.header + at->first_line);
    return cpython_line_in_table(python.build, code_field(frame.code, at->line_table), first_line, offset);
}
