#include "stack/cpython_data.h"

#include "util/hash.h"
#include "util/text.h"

enum { LENGTH_AT = 16, STATE_AT = 32, BYTES_AT = 32, LONGEST_TEXT = 4096 };

struct items {
    const uint8_t *data;
    size_t count, width;
};

static struct items items_of_bytes(struct cpython_build build, const char *bytes) {
    bytes += build.header;
    return (struct items){(const uint8_t *)bytes + BYTES_AT, *(const size_t *)(bytes + LENGTH_AT), 1};
}

/* Only an instance of a subclass keeps its characters apart from itself. It counts as empty. */
static struct items items_of_str(struct cpython_build build, const char *str) {
    str += build.header;
    uint32_t state = *(const uint32_t *)(str + STATE_AT) >> (build.header && build.minor >= 14 ? 8 : 2);
    bool is_compact = state & 8;
    bool is_ascii = state & 16;
    size_t start = build.minor < 12 ? (is_ascii ? 48 : 72) : (is_ascii ? 40 : 56);
    return (struct items){(const uint8_t *)str + start, is_compact ? *(const size_t *)(str + LENGTH_AT) : 0, state & 7};
}

/* Python's own encoder allocates, which takes the GIL, and the C library's depends on the program's locale. */
static void add_character(struct text *text, uint32_t point) {
    bool is_byte = point < 0x80 || (point >= 0xdc80 && point <= 0xdcff);
    size_t length = is_byte ? 1 : 2 + (point >= 0x800) + (point >= 0x10000);
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, point >>= 6) bytes[i] = (char)(0x80 | (point & 0x3f));
    bytes[0] = (char)(is_byte ? point : 0xff00 >> length | point);
    text_append(text, bytes, length);
}

const char *cpython_text(struct cpython_build build, const char *str) {
    struct items items = items_of_str(build, str);
    struct text text = {0};
    for (size_t i = 0; i < items.count && i < LONGEST_TEXT; i++) {
        uint32_t point = 0;
        memcpy(&point, items.data + i * items.width, items.width);
        add_character(&text, point);
    }
    return text_chars(&text);
}

static uint64_t hash_span(uint64_t hash, const uint8_t *data, size_t size) {
    uint64_t word;
    if (size < sizeof word) return hash_bytes(hash, data, size);
    for (size_t at = 0; at < size; at += sizeof word) {
        memcpy(&word, data + (at + sizeof word <= size ? at : size - sizeof word), sizeof word);
        hash = hash_mix(hash, word);
    }
    return hash;
}

uint64_t cpython_hash_ends(uint64_t hash, struct cpython_build build, const char *str, const char *bytes) {
    enum { END = 32 };
    struct items name = items_of_str(build, str);
    struct items table = items_of_bytes(build, bytes);
    size_t name_size = name.count * name.width;
    size_t skipped = name_size > END ? name_size - END : 0;
    hash = hash_span(hash_mix(hash, name_size << 32 | table.count), name.data + skipped, name_size - skipped);
    return hash_span(hash, table.data, table.count < END ? table.count : END);
}

static int signed_varint(const uint8_t *at, const uint8_t *end) {
    unsigned value = 0;
    for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
        value |= (*at & 0x3fU) << shift;
        if (!(*at++ & 0x40)) break;
    }
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* Only an entry's first byte has its top bit set. It holds the entry's form, and how many instructions it covers. */
int cpython_line_in_table(struct cpython_build build, const char *bytes, int first_line, ptrdiff_t offset) {
    enum { FORM_SAME_LINE = 10, FORM_WITH_VARINT = 13, FORM_NO_LINE = 15 };
    struct items table = items_of_bytes(build, bytes);
    const uint8_t *end = table.data + table.count;
    int64_t line = first_line; /* code.replace() takes any bytes for a table */
    for (const uint8_t *at = table.data; offset >= 0 && at < end; at++) {
        if (!(*at & 0x80)) continue;
        int form = *at >> 3 & 15;
        if (form >= FORM_SAME_LINE && form < FORM_WITH_VARINT) line += form - FORM_SAME_LINE;
        if (form >= FORM_WITH_VARINT && form < FORM_NO_LINE) line += signed_varint(at + 1, end);
        offset -= ((*at & 7) + 1) * CPYTHON_UNIT;
        if (offset < 0 && form == FORM_NO_LINE) return 0;
    }
    return offset < 0 && line > 0 && line <= INT32_MAX ? (int)line : 0;
}
