/* Commands for the user to paste. */
#pragma once

#include <stddef.h>

/* The text as one word of a shell's command, in scratch memory. */
const char *shell_word(const char *text);

/* The same for the words of a command. Null if there are none, or the line would be too long to paste. */
const char *shell_command(const char *const *words, size_t count);
