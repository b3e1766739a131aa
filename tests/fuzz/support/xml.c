#include "xml.h"

#include "fuzz.h"

#define NAME "abcdefghijklmnopqrstuvwxyz-"

static bool take(const char **at, const char *expected) {
    bool found = starts_with(*at, expected);
    if (found) *at += strlen(expected);
    return found;
}

/* Stops at any of `stops`, and at an ampersand that starts no entity. */
static void take_text(const char **at, const char *stops) {
    do {
        *at += strcspn(*at, stops);
    } while (take(at, "&lt;") || take(at, "&gt;") || take(at, "&amp;") || take(at, "&quot;"));
}

static bool take_element(const char **at) {
    if (!take(at, "<") || !strspn(*at, NAME)) return false;
    const char *end_tag = scratch_printf("</%.*s>", (int)strspn(*at, NAME), *at);
    for (*at += strspn(*at, NAME); take(at, " ");) {
        *at += strspn(*at, NAME);
        if (!take(at, "=\"")) return false;
        take_text(at, "<&\"");
        if (!take(at, "\"")) return false;
    }
    if (!take(at, ">")) return take(at, "/>");
    for (take_text(at, "<&"); !take(at, end_tag); take_text(at, "<&")) {
        if (!take_element(at)) return false;
    }
    return true;
}

bool xml_is_well_formed(const char *document) {
    if (!fuzz_is_plain_text(document) || strstr(document, "]]>")) return false;
    if (strstr(document, "\xef\xbf\xbe") || strstr(document, "\xef\xbf\xbf")) return false;
    return take(&document, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n") && take_element(&document) &&
           strcmp(document, "\n") == 0;
}
