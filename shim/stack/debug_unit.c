#include "stack/debug_unit.h"

#include "util/scratch.h"

enum { UNIT_COMPILE = 1, UNIT_PARTIAL = 3, UNIT_SKELETON, UNIT_SPLIT, ORIGINS_FOLLOWED = 8 };

static enum field field_of(uint64_t attribute) {
    static const struct {
        uint16_t attribute;
        uint8_t field;
    } known[] = {
        {0x03, FIELD_NAME},                /* name */
        {0x10, FIELD_LINES},               /* stmt_list */
        {0x11, FIELD_LOW},                 /* low_pc */
        {0x12, FIELD_HIGH},                /* high_pc */
        {0x1b, FIELD_FOLDER},              /* comp_dir */
        {0x31, FIELD_ORIGIN},              /* abstract_origin */
        {0x47, FIELD_ORIGIN},              /* specification */
        {0x55, FIELD_RANGES},              /* ranges */
        {0x58, FIELD_CALL_FILE},           /* call_file */
        {0x59, FIELD_CALL_LINE},           /* call_line */
        {0x6e, FIELD_SYMBOL},              /* linkage_name */
        {0x72, FIELD_TEXTS_BASE},          /* str_offsets_base */
        {0x73, FIELD_ADDRESSES_BASE},      /* addr_base */
        {0x74, FIELD_RANGES_BASE},         /* rnglists_base */
        {0x76, FIELD_SPLIT_FILE},          /* dwo_name */
        {0x2007, FIELD_SYMBOL},            /* MIPS_linkage_name */
        {0x2130, FIELD_SPLIT_FILE},        /* GNU_dwo_name */
        {0x2131, FIELD_SPLIT_ID},          /* GNU_dwo_id */
        {0x2132, FIELD_SPLIT_RANGES_BASE}, /* GNU_ranges_base */
        {0x2133, FIELD_ADDRESSES_BASE},    /* GNU_addr_base */
    };
    for (size_t i = 0; i < COUNT_OF(known) && known[i].attribute <= attribute; i++) {
        if (known[i].attribute == attribute) return known[i].field;
    }
    return FIELD_COUNT;
}

struct specification {
    uint64_t attribute, form, constant;
};

/* False at the end of an abbreviation. */
static bool take_specification(struct bytes *from, struct specification *taken) {
    taken->attribute = take_leb128(from, false);
    taken->form = take_leb128(from, false);
    taken->constant = taken->form == DWARF_FORM_IMPLICIT_CONST ? take_leb128(from, true) : 0;
    return taken->attribute != 0;
}

/* Returns its code, or 0 at the end of the table. */
static uint64_t take_abbreviation(struct bytes *from, struct bytes *after_code) {
    uint64_t code = take_leb128(from, false);
    *after_code = *from;
    take_leb128(from, false);
    take(from, 1);
    while (take_specification(from, &(struct specification){0})) continue;
    return code;
}

static struct bytes abbreviation_of(const struct unit *unit, uint64_t code) {
    if (code < unit->code_count) return unit->by_code[code];
    struct bytes found;
    struct bytes rest = unit->abbreviations;
    for (uint64_t next; (next = take_abbreviation(&rest, &found));) {
        if (next == code) return found;
    }
    return (struct bytes){0};
}

void unit_index_abbreviations(struct unit *unit) {
    struct bytes found;
    size_t count = 1;
    for (struct bytes rest = unit->abbreviations; take_abbreviation(&rest, &found);) count++;
    if (!(unit->by_code = scratch_alloc(count * sizeof *unit->by_code))) return;
    unit->code_count = count;
    struct bytes rest = unit->abbreviations;
    for (uint64_t code; (code = take_abbreviation(&rest, &found));) {
        if (code < count) unit->by_code[code] = found;
    }
}

bool unit_take_entry(const struct unit *unit, struct bytes *from, struct entry *entry) {
    *entry = (struct entry){0};
    uint64_t code = take_leb128(from, false);
    if (code == 0) return from->start != NULL;
    struct bytes abbreviation = abbreviation_of(unit, code);
    entry->tag = take_leb128(&abbreviation, false);
    entry->has_children = take_number(&abbreviation, 1);
    for (struct specification next; take_specification(&abbreviation, &next);) {
        struct dwarf_value value = dwarf_take_value(from, next.form, &unit->encoding);
        value.number += next.constant;
        enum field field = field_of(next.attribute);
        if (field < FIELD_COUNT) entry->fields[field] = value;
    }
    return entry->tag && from->start;
}

static uint64_t indexed_address(const struct unit *unit, uint64_t index) {
    size_t size = unit->encoding.address_size;
    return bytes_number(unit->sections.addresses, unit->addresses_base + index * size, size);
}

static uint64_t address_of(const struct unit *unit, struct dwarf_value value) {
    return value.class == DWARF_ADDRESS_INDEX ? indexed_address(unit, value.number) : value.number;
}

bool unit_take(struct bytes *from, const struct dwarf_sections *sections, struct unit *unit) {
    *unit = (struct unit){.sections = *sections, .whole = *from};
    struct dwarf_encoding *encoding = &unit->encoding;
    struct bytes rest = dwarf_take_unit(from, encoding);
    unit->whole.size -= from->size;
    uint64_t type = encoding->version >= 5 ? take_number(&rest, 1) : UNIT_COMPILE;
    if (encoding->version >= 5) encoding->address_size = take_number(&rest, 1);
    unit->abbreviations = bytes_from(sections->abbreviations, take_number(&rest, encoding->offset_size));
    if (encoding->version < 5) encoding->address_size = take_number(&rest, 1);
    bool has_id = type == UNIT_SKELETON || type == UNIT_SPLIT;
    if (has_id) unit->id = take_number(&rest, sizeof unit->id);
    if (encoding->version < 2 || encoding->version > 5 || encoding->address_size != sizeof(uint64_t)) return false;
    if ((!has_id && type != UNIT_COMPILE && type != UNIT_PARTIAL) || !unit_take_entry(unit, &rest, &unit->top))
        return false;

    const struct dwarf_value *fields = unit->top.fields;
    unit->children = rest;
    if (!has_id) unit->id = fields[FIELD_SPLIT_ID].number;
    unit->texts_base = fields[FIELD_TEXTS_BASE].number;
    unit->addresses_base = fields[FIELD_ADDRESSES_BASE].number;
    unit->ranges_base = fields[FIELD_RANGES_BASE].number;
    unit->base_address = address_of(unit, fields[FIELD_LOW]);
    return true;
}

/* From DWARF 5 on, a split unit's tables start right after their headers. */
void unit_join(struct unit *split, const struct unit *skeleton) {
    const size_t length_size = split->encoding.offset_size == sizeof(uint64_t) ? 12 : 4;
    const bool has_headers = split->encoding.version >= 5;
    split->sections.addresses = skeleton->sections.addresses;
    split->sections.ranges =
        bytes_from(skeleton->sections.ranges, skeleton->top.fields[FIELD_SPLIT_RANGES_BASE].number);
    split->addresses_base = skeleton->addresses_base;
    split->base_address = skeleton->base_address;
    split->texts_base = has_headers ? length_size + 4 : 0;
    split->ranges_base = length_size + 8;
}

const char *unit_text(const struct unit *unit, struct dwarf_value value) {
    if (value.class != DWARF_TEXT_INDEX) return dwarf_text(&unit->sections, value);
    size_t size = unit->encoding.offset_size;
    struct bytes offset = bytes_part(unit->sections.text_offsets, unit->texts_base + value.number * size, size);
    return offset.start ? bytes_text(unit->sections.texts, bytes_number(offset, 0, size)) : NULL;
}

/* Makes `unit` the one that holds the entry, and returns the entry's bytes. */
static struct bytes follow(struct unit *unit, struct dwarf_value reference) {
    if (reference.class == DWARF_UNIT_REFERENCE) return bytes_from(unit->whole, reference.number);
    const struct dwarf_sections sections = unit->sections;
    struct bytes target = bytes_from(sections.info, reference.number);
    if (reference.class != DWARF_REFERENCE || !target.size) return (struct bytes){0};
    if (target.start >= unit->whole.start && target.start < unit->whole.start + unit->whole.size) return target;
    struct bytes holder = sections.info;
    for (struct bytes rest = holder; rest.size >= target.size; dwarf_take_unit(&rest, &(struct dwarf_encoding){0}))
        holder = rest;
    return unit_take(&holder, &sections, unit) ? target : (struct bytes){0};
}

const char *unit_function_name(const struct unit *unit, const struct entry *entry) {
    struct unit holder = *unit;
    struct entry next = *entry;
    const char *name = NULL;
    for (int i = 0; i < ORIGINS_FOLLOWED; i++) {
        const char *symbol = unit_text(&holder, next.fields[FIELD_SYMBOL]);
        if (symbol) return symbol;
        if (!name) name = unit_text(&holder, next.fields[FIELD_NAME]);
        struct bytes origin = follow(&holder, next.fields[FIELD_ORIGIN]);
        if (!unit_take_entry(&holder, &origin, &next)) break;
    }
    return name;
}

/* A linker leaves the code that it has discarded at address 0. */
static bool visit_range(uint64_t low, uint64_t high, range_visitor *visit, void *data) {
    return low != 0 && low < high && visit(low, high, data);
}

static bool each_pair(const struct unit *unit, struct bytes list, range_visitor *visit, void *data) {
    for (uint64_t base = unit->base_address;;) {
        uint64_t low = take_number(&list, sizeof low);
        uint64_t high = take_number(&list, sizeof high);
        if (!low && !high) return false;
        if (low == UINT64_MAX) base = high;
        if (low != UINT64_MAX && visit_range(base + low, base + high, visit, data)) return true;
    }
}

static bool each_listed(const struct unit *unit, struct bytes list, range_visitor *visit, void *data) {
    enum { BASE_INDEX = 1, INDEX_INDEX, INDEX_LENGTH, OFFSETS, BASE, START_END, START_LENGTH };
    for (uint64_t base = unit->base_address, kind; (kind = take_number(&list, 1)) && kind <= START_LENGTH;) {
        uint64_t low = kind >= BASE ? take_number(&list, sizeof low) : take_leb128(&list, false);
        if (kind <= INDEX_LENGTH) low = indexed_address(unit, low);
        if (kind == BASE_INDEX || kind == BASE) {
            base = low;
            continue;
        }
        uint64_t high = kind == START_END ? take_number(&list, sizeof high) : take_leb128(&list, false);
        if (kind == INDEX_INDEX) high = indexed_address(unit, high);
        if (kind == INDEX_LENGTH || kind == START_LENGTH) high += low;
        uint64_t origin = kind == OFFSETS ? base : 0;
        if (visit_range(origin + low, origin + high, visit, data)) return true;
    }
    return false;
}

bool unit_each_range(const struct unit *unit, const struct entry *entry, range_visitor *visit, void *data) {
    const struct dwarf_value ranges = entry->fields[FIELD_RANGES];
    const struct dwarf_value high = entry->fields[FIELD_HIGH];
    if (ranges.class == DWARF_NONE) {
        uint64_t low = address_of(unit, entry->fields[FIELD_LOW]);
        return visit_range(low, high.class == DWARF_NUMBER ? low + high.number : address_of(unit, high), visit, data);
    }
    if (unit->encoding.version < 5)
        return each_pair(unit, bytes_from(unit->sections.ranges, ranges.number), visit, data);
    const struct bytes lists = unit->sections.range_lists;
    const size_t size = unit->encoding.offset_size;
    uint64_t offset = ranges.number;
    if (ranges.class == DWARF_LIST_INDEX)
        offset = unit->ranges_base + bytes_number(lists, unit->ranges_base + ranges.number * size, size);
    return each_listed(unit, bytes_from(lists, offset), visit, data);
}
