/* A pointer to other memory than the call takes. */
#pragma once

#include "diagnose/failed_call.h"

/* Looks the address up, and has it described. */
struct pointer examine_pointer(const char *name, uintptr_t address, struct explanation *explanation);

/* For one that is null. */
bool explain_null_pointer(const char *name, const struct pointer *pointer, struct explanation *explanation);

/* For one that the call does not take: says what it is, and that the call `needs` something else. */
bool explain_wrong_memory(const char *name, const struct pointer *pointer, const char *needs, const char *fix,
                          struct explanation *explanation);

/* Says so if this many bytes from a live one reach past its allocation. */
bool explain_past_end(const struct pointer *pointer, const char *size_name, uint64_t size,
                      struct explanation *explanation);

static inline bool pointer_is(const struct pointer *pointer, enum allocation_kind kind) {
    return pointer->state == POINTER_LIVE && pointer->allocation.kind == kind;
}
