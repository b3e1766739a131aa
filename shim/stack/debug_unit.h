/* A unit of .debug_info, and what its entries say of functions. Call these inside lock_run. */
#pragma once

#include "util/dwarf.h"

enum { TAG_INLINED_CALL = 0x1d, TAG_FUNCTION = 0x2e };

/* The attributes that we read. */
enum field {
    FIELD_NAME,
    FIELD_SYMBOL,
    FIELD_ORIGIN, /* the entry that has the names */
    FIELD_LOW,
    FIELD_HIGH,
    FIELD_RANGES,
    FIELD_CALL_FILE,
    FIELD_CALL_LINE,
    FIELD_LINES,
    FIELD_FOLDER,
    FIELD_SPLIT_FILE,
    FIELD_SPLIT_ID,
    FIELD_SPLIT_RANGES_BASE,
    FIELD_TEXTS_BASE,
    FIELD_ADDRESSES_BASE,
    FIELD_RANGES_BASE,
    FIELD_COUNT
};

struct entry {
    uint64_t tag; /* 0 ends a list of children */
    bool has_children;
    struct dwarf_value fields[FIELD_COUNT];
};

struct unit {
    struct dwarf_sections sections;
    struct dwarf_encoding encoding;
    struct bytes whole, children, abbreviations;
    struct bytes *by_code; /* of the abbreviations, or null */
    size_t code_count;
    struct entry top;
    uint64_t id; /* which a split unit shares with its skeleton */
    uint64_t base_address, texts_base, addresses_base, ranges_base;
};

/* Takes a unit from the front of `from`, which lies in sections->info. False if it cannot be read. */
bool unit_take(struct bytes *from, const struct dwarf_sections *sections, struct unit *unit);

/* Gives a split unit what it inherits. */
void unit_join(struct unit *split, const struct unit *skeleton);

/* Makes reading many entries faster, with scratch memory. */
void unit_index_abbreviations(struct unit *unit);

/* False at the end, or if the entry cannot be read. */
bool unit_take_entry(const struct unit *unit, struct bytes *from, struct entry *entry);

/* Null if it is not there. */
const char *unit_text(const struct unit *unit, struct dwarf_value value);

/* The symbol of the entry's function, else its name, else null. */
const char *unit_function_name(const struct unit *unit, const struct entry *entry);

/* Visits the entry's ranges of addresses until the visitor returns true, and says whether it did. */
typedef bool range_visitor(uint64_t low, uint64_t high, void *data);
bool unit_each_range(const struct unit *unit, const struct entry *entry, range_visitor *visit, void *data);
