/* Commands for the user to paste. */
#pragma once

/* The text as one word of a shell's command, in scratch memory. */
const char *shell_word(const char *text);
