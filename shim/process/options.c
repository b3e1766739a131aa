#include "process/options.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "util/path.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

const struct option_info option_table[OPTION_COUNT] = {
#define OPTION(name, field, type, fallback, help) {#name, TYPE_##type, offsetof(struct options, field), help},
#include "process/options.def"
#undef OPTION
};

const struct options option_defaults = {
#define OPTION(name, field, type, fallback, help) .field = (fallback),
#include "process/options.def"
#undef OPTION
};

const char blame_names[BLAME_COUNT][12] = {"progress", "marks", "history", "dump"};

const struct check_info check_table[CHECK_COUNT] = {
#define CHECK(id, name, choice, help, findings) {#name, choice, help},
#include "checks.def"
};

static const char ABORT[] = "abort";
static const char alignments[][4] = {"16", "32", "64", "128", "256"};

enum check_set { SET_STANDARD, SET_ALL, SET_NONE, SET_COUNT };

static const char set_names[SET_COUNT][12] = {"standard", "all", "none"};

static const char accepted_checks[] =
    "none, or any of "
#define LISTED_BUILT_IN(name)
#define LISTED_STANDARD(name) #name ", "
#define LISTED_ON_REQUEST(name) #name ", "
#define LISTED_IN_KERNELS(name) #name ", "
#define CHECK(id, name, choice, ...) LISTED_##choice(name)
#include "checks.def"
    "standard and all, with commas between";

static size_t length_without_spaces(const char *text, size_t length) {
    while (length > 0 && strchr(SPACES, text[length - 1])) length--;
    return length;
}

static bool parse_switch(const char *word, void *out) {
    static const char words[][2][6] = {{"0", "1"}, {"false", "true"}, {"no", "yes"}, {"off", "on"}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        for (int on = 0; on < 2; on++) {
            if (strcasecmp(word, words[i][on]) != 0) continue;
            *(bool *)out = on;
            return true;
        }
    }
    return false;
}

static bool parse_halt(const char *word, void *out) {
    bool on;
    if (strcasecmp(word, ABORT) == 0) {
        *(enum halt *)out = HALT_ABORT;
        return true;
    }
    if (!parse_switch(word, &on)) return false;
    *(enum halt *)out = on ? HALT_EXIT : HALT_NEVER;
    return true;
}

static bool parse_blame(const char *word, void *out) {
    for (enum blame blame = 0; blame < BLAME_COUNT; blame++) {
        if (strcasecmp(word, blame_names[blame]) != 0) continue;
        *(enum blame *)out = blame;
        return true;
    }
    return false;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static bool parse_checks(const char *list, void *out) {
    unsigned checks = 0;
    size_t words = 0;
    for (size_t length; *(list += strspn(list, "," SPACES)); list += length, words++) {
        length = strcspn(list, "," SPACES);
        unsigned named = 0;
        for (enum check_id id = 0; id < CHECK_COUNT; id++) {
            const struct check_info *check = &check_table[id];
            if (check->choice != BUILT_IN && is_word(list, length, check->name)) named |= 1U << id;
            if (check->choice == STANDARD && is_word(list, length, set_names[SET_STANDARD])) named |= 1U << id;
            if (check->choice != BUILT_IN && id != CHECK_ID_GUARDS && is_word(list, length, set_names[SET_ALL]))
                named |= 1U << id;
        }
        if (!named && !is_word(list, length, set_names[SET_NONE])) return false;
        checks |= named;
    }
    if (words) *(unsigned *)out = checks;
    return words > 0;
}

static bool parse_alignment(const char *word, void *out) {
    for (size_t i = 0; i < COUNT_OF(alignments); i++) {
        if (strcmp(word, alignments[i]) != 0) continue;
        *(int *)out = (int)strtol(word, NULL, 10);
        return true;
    }
    return false;
}

/* No glob checks the number: fnmatch takes a frame of the stack for each repeat. */
static bool parse_size(const char *word, void *out) {
    static const char units[] = "KMGT";
    const char *unit = word + strspn(word, DIGITS);
    if (unit == word) return false;
    if (unit[0] == '.' && isdigit((unsigned char)unit[1])) unit += 1 + strspn(unit + 1, DIGITS);
    unit += strspn(unit, " ");
    if (strlen(unit) > strlen("KiB") || fnmatch("?([KMGT]?(I))?(B)", unit, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return false;
    double bytes = strtod(word, NULL);
    const char *found = *unit ? strchr(units, toupper(*unit)) : NULL;
    if (found) bytes *= (double)(UINT64_C(1024) << 10 * (found - units));
    if (bytes >= (double)INT64_MAX) return false;
    *(uint64_t *)out = (uint64_t)bytes;
    return true;
}

static bool parse_seconds(const char *word, void *out) {
    char *end;
    double seconds = strtod(word, &end);
    if (*end || !isfinite(seconds) || seconds < 0) return false;
    *(double *)out = seconds;
    return true;
}

static bool parse_status(const char *word, void *out) {
    char *end;
    long status = strtol(word, &end, 10);
    if (*end || status < 0 || status > 255) return false;
    *(int *)out = (int)status;
    return true;
}

static bool keep_text(const char *text, void *out) {
    if (text) *(const char **)out = text;
    return text != NULL;
}

static bool parse_name(const char *word, void *out) { return keep_text(strdup(word), out); }

static bool parse_globs(const char *word, void *out) { return word[strspn(word, "," SPACES)] && parse_name(word, out); }

static bool parse_file_or_folder(const char *word, void *out) {
    return path_is_pattern(word) && keep_text(path_anchor(word), out);
}

static bool parse_file(const char *word, void *out) { return !path_is_folder(word) && parse_file_or_folder(word, out); }

#define PERCENT_RULE ", in which % starts %p, %h, %q{VARIABLE} or %%"

static const struct {
    bool (*parse)(const char *word, void *out);
    size_t size;
    const char *accepts;
} types[] = {
    [TYPE_SWITCH] = {parse_switch, sizeof(option_SWITCH), "1 or 0, true or false, yes or no, on or off"},
    [TYPE_GLOBS] = {parse_globs, sizeof(option_GLOBS), "globs with commas between, such as scatter*,reduce"},
    [TYPE_SECONDS] = {parse_seconds, sizeof(option_SECONDS), "a number of seconds, such as 10 or 0.5, or 0 for none"},
    [TYPE_BLAME] = {parse_blame, sizeof(option_BLAME), "progress, marks, history or dump"},
    [TYPE_CHECKS] = {parse_checks, sizeof(option_CHECKS), accepted_checks},
    [TYPE_ALIGNMENT] = {parse_alignment, sizeof(option_ALIGNMENT), "16, 32, 64, 128 or 256"},
    [TYPE_SIZE] = {parse_size, sizeof(option_SIZE), "a size in bytes, or with K, M, G or T, such as 2G"},
    [TYPE_HALT] = {parse_halt, sizeof(option_HALT), "0, 1 or abort"},
    [TYPE_STATUS] = {parse_status, sizeof(option_STATUS), "a whole number from 0 to 255"},
    [TYPE_NAME] = {parse_name, sizeof(option_NAME), "any text"},
    [TYPE_FILE] = {parse_file, sizeof(option_FILE), "the path of a file" PERCENT_RULE},
    [TYPE_FOLDER] = {parse_file_or_folder, sizeof(option_FOLDER), "the path of a folder" PERCENT_RULE},
    [TYPE_FILE_OR_FOLDER] = {parse_file_or_folder, sizeof(option_FILE_OR_FOLDER),
                             "the path of a file, or of a folder ending in /" PERCENT_RULE},
};

const char *option_accepts(const struct option_info *option) { return types[option->type].accepts; }

static const char *check_choice(size_t index) {
    for (const struct check_info *check = check_table; check < check_table + CHECK_COUNT; check++) {
        if (check->choice != BUILT_IN && index-- == 0) return check->name;
    }
    return index < SET_COUNT ? set_names[index] : NULL;
}

const char *option_choice(const struct option_info *option, size_t index) {
    if (option->type == TYPE_HALT && index == 0) return ABORT;
    if (option->type == TYPE_ALIGNMENT && index < COUNT_OF(alignments)) return alignments[index];
    if (option->type == TYPE_BLAME && index < BLAME_COUNT) return blame_names[index];
    return option->type == TYPE_CHECKS ? check_choice(index) : NULL;
}

const void *option_value(const struct options *options, const struct option_info *option) {
    return (const char *)options + option->offset;
}

bool option_set(struct options *options, const struct option_info *option, const char *value) {
    void *field = (char *)options + option->offset;
    value += strspn(value, SPACES);
    if (!*value) {
        memcpy(field, option_value(&option_defaults, option), types[option->type].size);
        return true;
    }
    char *word = strndup(value, length_without_spaces(value, strlen(value)));
    bool accepted = word && types[option->type].parse(word, field);
    free(word);
    return accepted;
}

static const struct option_info *option_named(const char *name, size_t length) {
    for (const struct option_info *option = option_table; option < option_table + OPTION_COUNT; option++) {
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0) return option;
    }
    return NULL;
}

void options_read(struct options *options, option_complaint *complain, void *data) {
    *options = option_defaults;
    for (char **entry = environ; entry && *entry; entry++) {
        if (!starts_with(*entry, OPTION_PREFIX) || glob_matches(WRAPPERS_OWN "=*", *entry)) continue;
        const char *name = *entry + strlen(OPTION_PREFIX);
        const char *equals = strchr(name, '=');
        if (!equals || !equals[1]) continue;
        const struct option_info *option = option_named(name, (size_t)(equals - name));
        if (!option || !option_set(options, option, equals + 1)) complain(*entry, option, data);
    }
}

bool options_globs_match(const char *globs, const char *name) {
    char *copy = strdup(globs);
    bool matched = false;
    for (char *glob = copy; glob && !matched;) {
        glob += strspn(glob, SPACES);
        char *end = glob;
        while (*end && *end != ',') end += end[0] == '\\' && end[1] ? 2 : 1; /* fnmatch reads \, as a comma */
        char *next = *end ? end + 1 : NULL;
        glob[length_without_spaces(glob, (size_t)(end - glob))] = '\0';
        matched = *glob && fnmatch(glob, name, 0) == 0;
        glob = next;
    }
    free(copy);
    return matched;
}
