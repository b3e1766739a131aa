/* CPython's `str` and `bytes` objects, and its table of lines. */
#pragma once

#include "util/base.h"

enum { CPYTHON_UNIT = 2 }; /* the size of an instruction */

struct cpython_build {
    int minor;
    int header; /* by how much each object's header is longer than usual */
};

/* A `str` as UTF-8, in scratch memory. Bytes that Python could not decode, as in a path, come back as they were. */
const char *cpython_text(struct cpython_build build, const char *str);

/* Hashes, in a bounded time, the parts in which two file names and two tables of lines most often differ. */
uint64_t cpython_hash_ends(uint64_t hash, struct cpython_build build, const char *str, const char *bytes);

/* The line of the instruction at `offset`, or 0, from the table of 3.11 and later. */
int cpython_line_in_table(struct cpython_build build, const char *bytes, int first_line, ptrdiff_t offset);
