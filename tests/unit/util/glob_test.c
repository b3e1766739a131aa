/* Random globs and texts, beside the C library's matcher. */
#include <fnmatch.h>

#include "../property.h"

enum { SEEDS = 20000, TEXTS = 20 };

static char *add_glob(char *end, int depth);

static char *add_group(char *end, const char *opening, int depth) {
    end = add_glob(stpcpy(end, opening), depth);
    for (size_t more = pick(3); more > 0; more--) end = add_glob(stpcpy(end, "|"), depth);
    return stpcpy(end, ")");
}

/* A letter follows each star, since glibc mistakes a star before a group that can be empty. */
static char *add_glob(char *end, int depth) {
    static const char *const parts[] = {"a", "b", "-", "*a", "*b", "?", "[ab]", "[!a]", "[a-c]", "[b-]", "\\*", "\\?"};
    for (size_t count = 1 + pick(3); count > 0; count--) {
        end = depth > 0 && pick(3) == 0 ? add_group(end, pick(2) ? "@(" : "?(", depth - 1) : stpcpy(end, PICK(parts));
    }
    return end;
}

Test(glob, matches_what_fnmatch_does) {
    size_t matched = 0;
    FOR_EACH_SEED(SEEDS) {
        char glob[4096];
        char *end = add_glob(glob, 2);
        if (pick(4) == 0) pick(2) ? stpcpy(end, "*") : add_group(end, "!(", 0);
        for (int i = 0; i < TEXTS; i++) {
            char text[8] = "";
            for (size_t length = pick(sizeof text); length > 0; length--) text[length - 1] = "aabbc-*?"[pick(8)];
            bool matches = glob_matches(glob, text);
            HOLDS(matches == (fnmatch(glob, text, FNM_EXTMATCH) == 0), "%s on %s", glob, text);
            matched += matches;
        }
    }
    cr_assert_gt(matched, SEEDS / 2);
}

Test(glob, a_null_text_matches_nothing) {
    cr_assert_not(glob_matches("*", NULL));
    cr_assert(glob_matches("*", ""));
}
