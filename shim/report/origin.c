#include "report/origin.h"

#include "util/scratch.h"

/* -c, alone or after other letters. A glob's repeat would take stack for each letter. */
static bool is_code_flag(const char *word) { return glob_matches("-*c", word) && !glob_matches("-*[!a-zA-Z]*", word); }

void origin_set_command(struct origin *origin, const char *const *words, size_t count) {
    origin->program = count ? words[0] : NULL;
    origin->script = NULL;
    if (!count || !glob_matches("@(python|pypy)*", file_name_of(words[0]))) return;
    for (size_t i = 1; i < count && !origin->script && !is_code_flag(words[i]); i++) {
        if (words[i][0] != '-') origin->script = words[i];
        if (glob_matches("-m?*", words[i])) origin->script = words[i] + strlen("-m");
        i += glob_matches("-[WX]", words[i]); /* these take a value */
    }
}

const char *origin_title(const struct origin *origin) {
    return origin->script ? file_name_of(origin->script) : origin->program ? file_name_of(origin->program) : "?";
}

static bool is_pytests(const char *test) { return glob_matches("* \\(@(setup|call|teardown)\\)", test); }

const char *origin_test(const struct origin *origin) {
    const char *test = origin->test;
    if (origin->earlier_test) return origin->earlier_test;
    return is_pytests(test) ? scratch_printf("%.*s", (int)(strrchr(test, ' ') - test), test) : test;
}
