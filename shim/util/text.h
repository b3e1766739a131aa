/* Text that is built up in scratch memory. Zeroed, it is empty. What does not fit in memory is left out. */
#pragma once

#include <stdarg.h>

#include "util/base.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct text {
    char *chars; /* null while empty, else terminated */
    size_t length;
    size_t capacity;
};

void text_append(struct text *text, const char *chars, size_t length);

/* Adds formatted text. Paths and names come from outside, so control characters and bytes that are not UTF-8 are
 * written as \xNN: nothing in them can steer a terminal or start a line. Use text_end_line for a line break. */
void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vadd(struct text *text, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* Adds "1 launch" or "2 launches". */
void text_add_count(struct text *text, uint64_t count, const char *one, const char *many);

/* The same as a text of its own. */
const char *text_counted(uint64_t count, const char *one, const char *many);

void text_end_line(struct text *text);

/* One whole line: "cudacheck: ", the prefix, and the formatted text. */
const char *text_message(const char *prefix, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* `chars` with the bytes that are not UTF-8 written as \xNN. */
const char *text_as_utf8(const char *chars);

const char *text_replaced(const char *chars, char old, const char *new);

static inline const char *text_chars(const struct text *text) { return text->chars ? text->chars : ""; }
