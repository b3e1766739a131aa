/* The fields whose values are a closed set, so that a glob for one can be seen to match nothing. */
#include <fnmatch.h>
#include <stdio.h>

#include "report/kinds.h"
#include "report/suppressions.h"
#include "util/text.h"

typedef const char *value_at(size_t index);

static bool matches(const char *glob, const char *value) { return fnmatch(glob, value, FNM_CASEFOLD) != FNM_NOMATCH; }

static bool matches_any(const char *glob, value_at *value) {
    for (size_t i = 0; value(i); i++) {
        if (matches(glob, value(i))) return true;
    }
    return false;
}

static const char *why_none_of(const char *glob, value_at *value, const char *plural) {
    if (matches_any(glob, value)) return NULL;
    struct text text = {0};
    text_add(&text, "the %s are ", plural);
    for (size_t i = 0; value(i); i++) text_add(&text, "%s%s", i ? ", " : "", value(i));
    return text_chars(&text);
}

static const char *call_at(size_t index) { return index < API_COUNT ? api_call(&api_functions[index]) : NULL; }

/* A newer driver can return a number that has no name yet. */
static bool matches_an_error(const char *glob) {
    for (int code = 1; code < CODE_LIMIT; code++) {
        char number[16];
        snprintf(number, sizeof number, "%d", code);
        if (matches(glob, number)) return true;
    }
    size_t position = 0;
    for (const char *name; (name = api_next_error_name(&position));) {
        if (matches(glob, name)) return true;
    }
    return matches(glob, API_UNKNOWN_CODE);
}

static bool takes_a_digit(const char *glob, size_t length) {
    char part[SUPPRESSIONS_LINE_MAX + 1];
    *(char *)mempcpy(part, glob, length) = '\0';
    for (const char *digit = "0123456789abcdef"; *digit; digit++) {
        if (matches(part, (char[]){*digit, '\0'})) return true;
    }
    return false;
}

/* Of the character or the set that starts here, or 0 if it takes no digit. A set can hold closing brackets. */
static size_t length_of_digit(const char *glob) {
    size_t length = *glob == '\\' ? 2 : 1;
    if (*glob != '[') return takes_a_digit(glob, length) ? length : 0;
    for (const char *end = strchr(glob, ']'); end; end = strchr(end + 1, ']')) {
        length = (size_t)(end + 1 - glob);
        if (end[-1] != ':' && takes_a_digit(glob, length)) return length;
    }
    return 0;
}

static bool matches_an_id(const char *glob) {
    size_t digits = 0;
    bool has_star = false;
    for (size_t length; *glob; glob += length) {
        has_star |= *glob == '*';
        digits += *glob != '*';
        length = length_of_digit(glob);
        if (!length || digits >= FINDING_ID_SIZE) return false;
    }
    return has_star || digits == FINDING_ID_SIZE - 1;
}

const char *suppressions_why_never(enum rule_field field, const char *glob) {
    switch (field) {
    case FIELD_ID:
        return matches_an_id(glob) ? NULL : "an id is 16 hexadecimal digits";
    case FIELD_KIND:
        return why_none_of(glob, kinds_name, "kinds");
    case FIELD_CAUSE:
        return why_none_of(glob, kinds_cause, "causes");
    case FIELD_CALL:
        return matches_any(glob, call_at) ? NULL : "no CUDA call is named so; leave out a suffix such as _v2 or _ptsz";
    case FIELD_ERROR:
        return matches_an_error(glob) ? NULL : "no CUDA error has that name or number";
    default:
        return NULL;
    }
}
