/* glob_matches, which base.h declares. fnmatch would do, but it allocates, and a match that fails for lack of memory
 * would leave a CUDA function without its handler. */
#include "util/base.h"

static bool opens_group(const char *glob) { return (*glob == '@' || *glob == '?' || *glob == '!') && glob[1] == '('; }

/* Past the character, the set or the whole group that starts here. */
static const char *past(const char *glob) {
    if (*glob == '[') return strchr(glob, ']') + 1;
    if (!opens_group(glob)) return glob + (*glob == '\\' ? 2 : 1);
    for (glob += 2; *glob != ')';) glob = past(glob);
    return glob + 1;
}

static const char *end_of_choice(const char *glob) {
    while (*glob != '|' && *glob != ')') glob = past(glob);
    return glob;
}

static bool is_in_set(const char *set, char letter) {
    bool is_inverse = *set == '!';
    for (set += is_inverse; *set != ']'; set++) {
        char first = *set;
        if (set[1] == '-' && set[2] != ']') set += 2;
        if (letter >= first && letter <= *set) return !is_inverse;
    }
    return is_inverse;
}

static bool takes(const char *glob, char letter) {
    return *glob == '[' ? is_in_set(glob + 1, letter) : *glob == '?' || letter == glob[*glob == '\\'];
}

static bool group_matches(const char *group, const char *text) {
    for (const char *bar = group + 1; *bar != ')'; bar = end_of_choice(bar + 1)) {
        if (glob_matches(bar + 1, text)) return *group != '!';
    }
    return *group == '!' || (*group == '?' && glob_matches(past(group), text));
}

static bool any_tail_matches(const char *glob, const char *text) {
    while (!glob_matches(glob, text)) {
        if (!*text++) return false;
    }
    return true;
}

bool glob_matches(const char *glob, const char *text) {
    for (; text && *glob; glob = past(glob)) {
        while (*glob == '|') glob = end_of_choice(glob + 1); /* a choice matched: go on behind its group */
        if (*glob == ')') continue;
        if (opens_group(glob)) return group_matches(glob, text);
        if (*glob == '*') return !glob[1] || any_tail_matches(glob + 1, text);
        if (!*text || !takes(glob, *text++)) return false;
    }
    return text && !*text;
}
