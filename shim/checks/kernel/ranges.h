/* Accesses at fixed distances from one address, which one pair of comparisons covers. */
#pragma once

#include "checks/kernel/bounds.h"
#include "ptx/hoist.h"

/* Those of one line and kind. */
struct range_part {
    struct access_site site;
    int64_t first, end;
};

struct range {
    struct ptx_access access; /* the first */
    const struct ptx_operand *base;
    struct bounds_source source;
    int64_t first, end; /* from the base */
    struct range_part *parts;
    size_t part_count;
    unsigned level; /* see ptx/hoist.h */
};

struct ranges {
    struct range *items;
    size_t count;
};

/* The range of one access, from the base that it has before the instruction at `start` or gets from there on. */
struct range range_of(struct pass *pass, const struct ptx_access *access, struct bounds_source source, size_t start);

/* Adds it to a range with the same base, if there is one. */
bool ranges_merge(struct pass *pass, struct ranges *ranges, const struct range *range);
void ranges_add(struct pass *pass, struct ranges *ranges, const struct range *range);

/* A range's operands where it is tested. Shared and local addresses have 32 bits. */
struct range_values {
    const char *base;
    const char *extra;     /* bytes after its end, in 32 bits; or null */
    const char *is_active; /* a predicate, or null */
    struct bounds_text bounds;
};

/* `base` is the text of the range's base, and `text_of` gives that of the access's other operands. */
struct range_values range_values(struct pass *pass, struct arena_text *code, const struct range *range,
                                 const char *base, operand_speller *text_of, void *data);

/* Returns a predicate that holds if `earlier` does, which can be null, or if the range is out of bounds. */
const char *range_test(struct pass *pass, struct arena_text *code, const struct range *range,
                       const struct range_values *values, const char *earlier);

/* Has each part that is out of bounds reported. */
void range_report(struct pass *pass, struct arena_text *code, const struct range *range,
                  const struct range_values *values);
