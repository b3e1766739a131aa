/* How DWARF 2 to 5 encodes values, in its 32-bit and its 64-bit format. */
#pragma once

#include "util/bytes.h"

/* Each takes from the front. Past the end they give 0 or null, and so does all that follows. */

static inline struct bytes take(struct bytes *from, uint64_t size) {
    struct bytes taken = bytes_part(*from, 0, size);
    *from = bytes_from(*from, size);
    return taken;
}

static inline uint64_t take_number(struct bytes *from, size_t width) {
    return bytes_number(take(from, width), 0, width);
}

uint64_t take_leb128(struct bytes *from, bool is_signed);

/* An empty text ends a list, and gives null too. */
const char *take_text(struct bytes *from);

struct dwarf_encoding {
    unsigned version;
    size_t offset_size, address_size;
};

/* Takes a whole unit, and returns what follows its length and its version. */
struct bytes dwarf_take_unit(struct bytes *from, struct dwarf_encoding *encoding);

enum dwarf_class {
    DWARF_NONE, /* absent, or of no use to us */
    DWARF_NUMBER,
    DWARF_ADDRESS,
    DWARF_ADDRESS_INDEX,
    DWARF_TEXT,
    DWARF_TEXT_OFFSET,      /* in .debug_str */
    DWARF_LINE_TEXT_OFFSET, /* in .debug_line_str */
    DWARF_TEXT_INDEX,
    DWARF_UNIT_REFERENCE, /* an offset from the start of the unit */
    DWARF_REFERENCE,      /* in .debug_info */
    DWARF_LIST_INDEX,
};

struct dwarf_value {
    enum dwarf_class class;
    uint64_t number;
    const char *text;
};

enum { DWARF_FORM_IMPLICIT_CONST = 0x21 };

/* A form that is not known leaves nothing to take. */
struct dwarf_value dwarf_take_value(struct bytes *from, uint64_t form, const struct dwarf_encoding *encoding);

/* What a file lacks is empty. */
struct dwarf_sections {
    struct bytes info, abbreviations, lines, texts, line_texts, text_offsets, addresses, ranges, range_lists;
    struct bytes unit_index; /* of a package of split units */
};

/* Null for an index, and for a value that is no text. */
const char *dwarf_text(const struct dwarf_sections *sections, struct dwarf_value value);
