/* The debug sections of a file, decompressed, and the search for the file that has a module's. Call these inside
 * lock_run. */
#pragma once

#include "util/dwarf.h"

enum { DEBUG_SECTION_COUNT = sizeof(struct dwarf_sections) / sizeof(struct bytes) };

struct debug_file {
    struct dwarf_sections sections;
    const char *problem; /* why there are none though there should be, in scratch memory; or null */
    struct bytes mapped;
    void *buffers[DEBUG_SECTION_COUNT];
};

/* Reads `source`, which has the contents of the module at `path`, or the separate file that it names. */
struct debug_file debug_file_of_module(const char *source, const char *path);

/* Reads a .dwo or a .dwp. If there is no such file, `mapped` is empty. */
struct debug_file debug_file_of_split_units(const char *path);

void debug_file_close(struct debug_file *file);
