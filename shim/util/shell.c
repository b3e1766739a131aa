#include "util/shell.h"

#include "util/scratch.h"
#include "util/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

/* Our text shows some bytes as \xNN, which a shell reads back inside $'...' alone. */
const char *shell_word(const char *text) {
    if (*text && !text[strspn(text, PLAIN)]) return text;
    struct text shown = {0};
    text_add(&shown, "%s", text);
    if (shown.length == strlen(text)) return scratch_printf("'%s'", text_replaced(text, '\'', "'\\''"));
    shown = (struct text){0};
    text_add(&shown, "$'%s'", text_replaced(text_replaced(text, '\\', "\\\\"), '\'', "\\'"));
    return text_chars(&shown);
}

const char *shell_command(const char *const *words, size_t count) {
    enum { LONGEST = 4096 };
    struct text line = {0};
    for (size_t i = 0; i < count && line.length <= LONGEST; i++)
        text_add(&line, "%s%s", i ? " " : "", shell_word(words[i]));
    return count && line.length <= LONGEST ? text_chars(&line) : NULL;
}
