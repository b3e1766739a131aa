/* What the files of the frameworks have in common.
 *
 * Each asks its pool for `padding` more bytes than the program did. The first half of those is the piece's back zone.
 * The last half of any piece thus holds nothing, and is the front zone of the piece that follows. So a piece starts
 * where the pool says that it does, and all that the pool does with that address keeps working. This holds only if
 * every piece of a segment is padded: hook all ways into a pool, or none. */
#pragma once

#include "process/detour.h"
#include "state/pieces.h"

/* Whether any check that is on has a use for pieces. */
bool pool_is_watched(void);

/* 0 if no check that is on has zones. */
size_t pool_padding(void);

/* What to ask the pool for. */
size_t pool_padded(size_t size);

/* Installs the detour of the function that gives out pieces. */
bool pool_hook_allocator(const struct module *library, struct detour *detour, void *replacement);

/* The place from which the pool was called. Never call it under the lock. */
struct site pool_site(void);

/* Says that the pool, which rounds sizes up to `unit`, has given out what pool_padded asked for. It returns as
 * pieces_add does. */
uint64_t pool_add(enum allocation_kind kind, uintptr_t start, size_t size, size_t unit, void *stream);

void pytorch_receive(const struct module *library);
void cupy_receive(const struct module *library);
void xla_receive(const struct module *library);

/* For NO_POOLS, as the process starts. */
void pytorch_switch_off(void);
void cupy_switch_off(void);
void xla_switch_off(void);
