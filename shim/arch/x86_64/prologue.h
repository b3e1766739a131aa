/* The first instructions of an x86-64 function. */
#pragma once

#include "util/base.h"

enum { PROLOGUE_JUMP_SIZE = 5, PROLOGUE_MAX = 12 };

/* How many bytes must move elsewhere to make room for a jump: whole instructions that do the same at any address.
 * 0 if the function starts with anything that is not known to. */
size_t prologue_movable(const uint8_t *code, size_t size);
