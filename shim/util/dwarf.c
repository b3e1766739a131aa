#include "util/dwarf.h"

uint64_t take_leb128(struct bytes *from, bool is_signed) {
    uint64_t number = 0;
    uint64_t weight = 1;
    uint64_t byte;
    do {
        byte = take_number(from, 1);
        number += (byte & 0x7f) * weight;
        weight <<= 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 ? number - weight : number;
}

const char *take_text(struct bytes *from) {
    const char *text = bytes_text(*from, 0);
    take(from, text ? strlen(text) + 1 : UINT64_MAX);
    return text && *text ? text : NULL;
}

struct bytes dwarf_take_unit(struct bytes *from, struct dwarf_encoding *encoding) {
    uint64_t length = take_number(from, sizeof(uint32_t));
    size_t offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    if (length == UINT32_MAX) length = take_number(from, offset_size);
    struct bytes unit = take(from, length);
    *encoding = (struct dwarf_encoding){(unsigned)take_number(&unit, 2), offset_size, sizeof(uint64_t)};
    return unit;
}

/* Sizes other than a number of bytes. */
enum { OFFSET = 32, ADDRESS, ULEB, SLEB, STRING, EMPTY };

struct form {
    uint8_t size;
    uint8_t class;
    bool is_block; /* the number is the length of what follows */
};

enum { FORM_INDIRECT = 0x16, GNU_FORMS = 0x1f00, STANDARD_FORMS = 0x2d };

#define PLACE(code) ((code) < GNU_FORMS ? (code) : STANDARD_FORMS + (code)-GNU_FORMS)
#define FORM(code, size, class) [PLACE(code)] = {size, DWARF_##class, false}
#define BLOCK(code, size) [code] = {size, DWARF_NONE, true}

static const struct form forms[] = {
    FORM(0x01, ADDRESS, ADDRESS),         /* addr */
    BLOCK(0x03, 2),                       /* block2 */
    BLOCK(0x04, 4),                       /* block4 */
    FORM(0x05, 2, NUMBER),                /* data2 */
    FORM(0x06, 4, NUMBER),                /* data4 */
    FORM(0x07, 8, NUMBER),                /* data8 */
    FORM(0x08, STRING, TEXT),             /* string */
    BLOCK(0x09, ULEB),                    /* block */
    BLOCK(0x0a, 1),                       /* block1 */
    FORM(0x0b, 1, NUMBER),                /* data1 */
    FORM(0x0c, 1, NONE),                  /* flag */
    FORM(0x0d, SLEB, NUMBER),             /* sdata */
    FORM(0x0e, OFFSET, TEXT_OFFSET),      /* strp */
    FORM(0x0f, ULEB, NUMBER),             /* udata */
    FORM(0x10, OFFSET, REFERENCE),        /* ref_addr */
    FORM(0x11, 1, UNIT_REFERENCE),        /* ref1 */
    FORM(0x12, 2, UNIT_REFERENCE),        /* ref2 */
    FORM(0x13, 4, UNIT_REFERENCE),        /* ref4 */
    FORM(0x14, 8, UNIT_REFERENCE),        /* ref8 */
    FORM(0x15, ULEB, UNIT_REFERENCE),     /* ref_udata */
    FORM(0x17, OFFSET, NUMBER),           /* sec_offset */
    BLOCK(0x18, ULEB),                    /* exprloc */
    FORM(0x19, EMPTY, NONE),              /* flag_present */
    FORM(0x1a, ULEB, TEXT_INDEX),         /* strx */
    FORM(0x1b, ULEB, ADDRESS_INDEX),      /* addrx */
    FORM(0x1c, 4, NONE),                  /* ref_sup4 */
    FORM(0x1d, OFFSET, NONE),             /* strp_sup */
    FORM(0x1e, 16, NONE),                 /* data16 */
    FORM(0x1f, OFFSET, LINE_TEXT_OFFSET), /* line_strp */
    FORM(0x20, 8, NONE),                  /* ref_sig8 */
    FORM(0x21, EMPTY, NUMBER),            /* implicit_const */
    FORM(0x22, ULEB, LIST_INDEX),         /* loclistx */
    FORM(0x23, ULEB, LIST_INDEX),         /* rnglistx */
    FORM(0x24, 8, NONE),                  /* ref_sup8 */
    FORM(0x25, 1, TEXT_INDEX),            /* strx1 */
    FORM(0x26, 2, TEXT_INDEX),            /* strx2 */
    FORM(0x27, 3, TEXT_INDEX),            /* strx3 */
    FORM(0x28, 4, TEXT_INDEX),            /* strx4 */
    FORM(0x29, 1, ADDRESS_INDEX),         /* addrx1 */
    FORM(0x2a, 2, ADDRESS_INDEX),         /* addrx2 */
    FORM(0x2b, 3, ADDRESS_INDEX),         /* addrx3 */
    FORM(0x2c, 4, ADDRESS_INDEX),         /* addrx4 */
    FORM(0x1f01, ULEB, ADDRESS_INDEX),    /* GNU_addr_index */
    FORM(0x1f02, ULEB, TEXT_INDEX),       /* GNU_str_index */
    FORM(0x1f20, OFFSET, NONE),           /* GNU_ref_alt */
    FORM(0x1f21, OFFSET, NONE),           /* GNU_strp_alt */
};

struct dwarf_value dwarf_take_value(struct bytes *from, uint64_t form, const struct dwarf_encoding *encoding) {
    if (form == FORM_INDIRECT) form = take_leb128(from, false);
    const struct form known = PLACE(form) < COUNT_OF(forms) ? forms[PLACE(form)] : (struct form){0};
    struct dwarf_value value = {.class = known.class};
    bool is_wide = known.size == ADDRESS || (known.class == DWARF_REFERENCE && encoding->version == 2);
    size_t size = is_wide ? encoding->address_size : known.size == OFFSET ? encoding->offset_size : known.size;
    if (known.size == STRING) {
        value.text = take_text(from);
    } else if (known.size == ULEB || known.size == SLEB) {
        value.number = take_leb128(from, known.size == SLEB);
    } else if (known.size != EMPTY) {
        value.number = bytes_number(take(from, size ? size : UINT64_MAX), 0, min_u64(size, sizeof value.number));
    }
    if (known.is_block) take(from, value.number);
    return value;
}

const char *dwarf_text(const struct dwarf_sections *sections, struct dwarf_value value) {
    if (value.class == DWARF_TEXT_OFFSET) return bytes_text(sections->texts, value.number);
    return value.class == DWARF_LINE_TEXT_OFFSET ? bytes_text(sections->line_texts, value.number) : value.text;
}
