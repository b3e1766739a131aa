#include "json_mutator.h"

#include <jansson.h>
#include <stdlib.h>

#include "util/scratch.h"
#include "util/text.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

enum { TEXT_LONGEST = 5000 };

static const char odd_values[] =
    "[null, true, false, 0, 1, -1, 2147483648, 1048575, 9223372036854775807, -9223372036854775808, 0.5, 1e300, [], {},"
    "[[]], [{}], \"\", \" \", \"/\", \"a/\", \"./\", \"../a\", \"#\", \"*\", \"[a]\", \"'\", \"\\\"\", \"\\\\\","
    "\"\\\\xff\", \"\\n\", \"\\u0000\", \"\\u001b\", \"\\u0085\", \"\\uffff\", \"\\u20ac\", \"]]>&<\", \"{0}\", "
    "\"%s\"]";

static size_t pick(unsigned *seed, size_t count) { return count ? (size_t)rand_r(seed) % count : 0; }

static json_t *changed_text(const char *old, unsigned *seed) {
    char text[TEXT_LONGEST + 1] = "";
    size_t length = strnlen(old, TEXT_LONGEST);
    memcpy(text, old, length);
    if (length && pick(seed, 4) == 0) {
        size_t unit = 1 + pick(seed, length);
        for (size_t end = pick(seed, TEXT_LONGEST); length < end; length++) text[length] = text[length - unit];
    } else {
        length = LLVMFuzzerMutate((uint8_t *)text, length, min_u64(length + 16, TEXT_LONGEST));
    }
    text[length] = '\0';
    return json_string(text_as_utf8(text));
}

/* A new reference to what takes the value's place. */
static json_t *changed(json_t *value, unsigned *seed) {
    static json_t *odd;
    if (!odd) odd = json_loads(odd_values, JSON_ALLOW_NUL, NULL);
    if (json_is_string(value) && pick(seed, 2)) return changed_text(json_string_value(value), seed);
    if (json_object_size(value) && pick(seed, 16)) {
        void *field = json_object_iter(value);
        for (size_t skip = pick(seed, json_object_size(value)); skip; skip--)
            field = json_object_iter_next(value, field);
        if (pick(seed, 8) == 0) {
            json_object_del(value, json_object_iter_key(field));
        } else {
            json_object_iter_set_new(value, field, changed(json_object_iter_value(field), seed));
        }
        return json_incref(value);
    }
    if (json_array_size(value) && pick(seed, 16)) {
        size_t index = pick(seed, json_array_size(value));
        if (pick(seed, 4) == 0) json_array_append_new(value, json_deep_copy(json_array_get(value, index)));
        json_array_set_new(value, index, changed(json_array_get(value, index), seed));
        return json_incref(value);
    }
    return json_deep_copy(json_array_get(odd, pick(seed, json_array_size(odd))));
}

size_t json_mutate_lines(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    size_t start = pick(&seed, size);
    size_t end = start;
    while (start > 0 && bytes[start - 1] != '\n') start--;
    while (end < size && bytes[end] != '\n') end++;
    json_t *old = pick(&seed, 8) ? json_loadb((const char *)bytes + start, end - start, JSON_ALLOW_NUL, NULL) : NULL;
    if (!old) return LLVMFuzzerMutate(bytes, size, room);

    json_t *new = changed(old, &seed);
    char *line = json_dumps(new, JSON_COMPACT | JSON_ENCODE_ANY);
    bool keeps_old = end < size && pick(&seed, 8) == 0;
    struct text result = {0};
    text_append(&result, (const char *)bytes, keeps_old ? end + 1 : start);
    if (line) text_append(&result, line, strlen(line));
    text_append(&result, (const char *)bytes + end, size - end);
    if (result.length <= room) memcpy(bytes, text_chars(&result), size = result.length);
    free(line);
    json_decref(old);
    json_decref(new);
    scratch_reset();
    return size;
}
