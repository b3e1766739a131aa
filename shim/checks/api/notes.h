/* The failures that healthy programs provoke and handle. Each function gives the reason why a failure is one of
 * them, or null. They come in the order of their cost. */
#pragma once

#include "process/call.h"
#include "stack/capture.h"
#include "stack/frames.h"

/* Whoever makes the call. */
const char *notes_for_call(const char *call, int code);

/* When the call is a well-formed question, to which CUDA documents this code as an answer. */
const char *notes_for_question(const struct call *call, int code);

/* When a certain library makes it. */
const char *notes_for_module(const char *call, int code, const struct raw_stack *stack);

/* When a certain function makes it. The stack is not trimmed. */
const char *notes_for_function(const char *call, int code, struct stack stack);

/* Whether a module that reads the last error which another one set does so only to clear it for that one. */
bool notes_clears_for(const char *reader, const char *setter);
