#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/scratch.h"

void text_append(struct text *text, const char *chars, size_t length) {
    if (!text->chars || text->length + length >= text->capacity) {
        size_t capacity = 2 * (text->length + length) + 256;
        char *grown = scratch_alloc(capacity);
        if (!grown) return;
        text->chars = memcpy(grown, text_chars(text), text->length);
        text->capacity = capacity;
    }
    memcpy(text->chars + text->length, chars, length);
    text->length += length;
}

/* The length of the UTF-8 character at `at`, or 0. The C library's decoders depend on the program's locale. */
static size_t character_length(const uint8_t *at) {
    if (at[0] < 0x80) return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4) return 0;
    size_t length = 2 + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    uint32_t point = at[0] & 0xffU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
        point = point << 6 | (at[i] & 0x3f);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point >= least[length] && point <= 0x10ffff && !surrogate ? length : 0;
}

static bool is_control(const uint8_t *at) { return at[0] < 0x20 || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0); }

static void append_escaped(struct text *text, const char *chars, bool keep_controls) {
    for (const uint8_t *at = (const uint8_t *)chars; *at;) {
        size_t length = character_length(at);
        if (length > 0 && (keep_controls || !is_control(at))) {
            text_append(text, (const char *)at, length);
            at += length;
        } else {
            char escape[sizeof "\\xff"];
            text_append(text, escape, (size_t)snprintf(escape, sizeof escape, "\\x%02x", *at++));
        }
    }
}

void text_vadd(struct text *text, const char *format, va_list args) {
    append_escaped(text, scratch_vprintf(format, args), false);
}

void text_add(struct text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_vadd(text, format, args);
    va_end(args);
}

void text_add_count(struct text *text, uint64_t count, const char *one, const char *many) {
    text_add(text, "%s", text_counted(count, one, many));
}

const char *text_counted(uint64_t count, const char *one, const char *many) {
    return scratch_printf("%" PRIu64 " %s", count, count == 1 ? one : many);
}

void text_end_line(struct text *text) { text_append(text, "\n", 1); }

const char *text_as_utf8(const char *chars) {
    struct text text = {0};
    append_escaped(&text, chars, true);
    return text_chars(&text);
}

const char *text_message(const char *prefix, const char *format, va_list args) {
    struct text text = {0};
    text_add(&text, "cudacheck: %s", prefix);
    text_vadd(&text, format, args);
    text_end_line(&text);
    return text_chars(&text);
}

const char *text_replaced(const char *chars, char old, const char *new) {
    struct text result = {0};
    for (; *chars; chars++) text_append(&result, *chars == old ? new : chars, *chars == old ? strlen(new) : 1);
    return text_chars(&result);
}
