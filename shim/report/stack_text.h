/* A stack as text. Call it inside lock_run. */
#pragma once

#include "stack/frames.h"
#include "util/text.h"

enum { STACK_TEXT_ALL = 12 };

/* Adds at most `most` frames. The user's line follows `lead`, and its callers line up below it. Python frames are
 * shown in place of native ones, with the framework's folded. */
void stack_text(struct text *text, const char *lead, const struct stack *stack, size_t most);

/* The same without the user's line, for a text that has given that. */
void stack_text_callers(struct text *text, const struct stack *stack);

/* Adds the stack's source line, if it has one. stack_text does so by itself. */
void stack_text_source(struct text *text, const struct stack *stack);

/* The user's line alone: "main (add.cu:30)". */
const char *stack_text_place(const struct stack *stack);

/* A source file's path, relative if it is inside the current folder. */
const char *stack_text_path(const char *path);

/* Why the first frame has no line, or how it would get one. */
const char *stack_text_advice(const struct stack *stack);
