/* Reads and replaces the first instructions of a function. */
#pragma once

#include "arch/abi.h"
#include "util/base.h"

/* How many bytes must move elsewhere to make room for a jump: whole instructions that do the same at any address, and
 * at most PROLOGUE_MAX. 0 if the function starts with anything that is not known to. */
size_t prologue_movable(const uint8_t *code, size_t size);

/* Whether the function starts with a direct jump, at most after making and dropping a frame. `size` is not 0. */
bool prologue_only_jumps(const uint8_t *code, size_t size);

/* Writes PROLOGUE_JUMP_SIZE bytes that jump to a target less than PROLOGUE_JUMP_REACH away. */
void prologue_write_jump(uint8_t *at, const uint8_t *target);

/* Copies the first `moved` bytes of a function, and writes a jump to its rest behind them. */
void prologue_move(uint8_t *to, const uint8_t *entry, size_t moved);

/* Writes PROLOGUE_FAR_JUMP_SIZE bytes that jump to any address, with `number` where a thunk puts its own. */
void prologue_write_far_jump(uint8_t *at, const void *target, uintptr_t number);
