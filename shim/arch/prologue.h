/* Reads and replaces the first instructions of a function. */
#pragma once

#include "arch/abi.h"
#include "util/base.h"

/* How many bytes must move elsewhere to make room for a jump: whole instructions that prologue_move can move, and
 * at most PROLOGUE_MAX. 0 if the function starts with anything that is not known to be movable. */
size_t prologue_movable(const uint8_t *code, size_t size);

/* How far a jump reaches that has that much room. */
size_t prologue_reach(size_t moved);

/* Whether the function starts with a direct jump, at most after making and dropping a frame. `size` is not 0. */
bool prologue_only_jumps(const uint8_t *code, size_t size);

/* Writes a jump to a target within that reach, over PROLOGUE_JUMP_SIZE or more of the bytes that were moved. */
void prologue_write_jump(uint8_t *at, const uint8_t *target);

/* Writes at most PROLOGUE_MOVED_SIZE bytes that do what the first `moved` of a function do, and jump to its rest. The
 * target of the jump that replaces them must lie beside `to`. */
void prologue_move(uint8_t *to, const uint8_t *entry, size_t moved);

/* Writes PROLOGUE_FAR_JUMP_SIZE bytes that jump to any address, with `number` where a thunk puts its own. */
void prologue_write_far_jump(uint8_t *at, const void *target, uintptr_t number);
