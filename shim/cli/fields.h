/* The fields of a record. One that is missing, is an empty text, or has another type, reads as null or 0. */
#pragma once

#include <jansson.h>
#include <stdlib.h>

#include "util/base.h"

static inline const char *field_text(const json_t *object, const char *field) {
    const char *text = json_string_value(json_object_get(object, field));
    return text && *text ? text : NULL;
}

static inline bool field_is(const json_t *object, const char *field, const char *text) {
    return field_text(object, field) && strcmp(field_text(object, field), text) == 0;
}

static inline bool field_flag(const json_t *object, const char *field) {
    return json_is_true(json_object_get(object, field));
}

/* An address, and a number too large for jansson, is a string. */
static inline uint64_t field_number(const json_t *object, const char *field) {
    const json_t *value = json_object_get(object, field);
    if (json_is_real(value) && json_real_value(value) >= 0 && json_real_value(value) < 0x1p63)
        return (uint64_t)json_real_value(value);
    return json_is_string(value) ? strtoull(json_string_value(value), NULL, 0) : (uint64_t)json_integer_value(value);
}

/* Negative if it is missing. */
static inline long field_index(const json_t *object, const char *field) {
    const json_t *value = json_object_get(object, field);
    return json_is_integer(value) ? (long)json_integer_value(value) : -1;
}

#define FOR_EACH_ITEM(item, array)                                        \
    for (json_t *items_ = (array), *(item) = NULL; items_; items_ = NULL) \
        for (size_t index_ = 0; ((item) = json_array_get(items_, index_)); index_++)
