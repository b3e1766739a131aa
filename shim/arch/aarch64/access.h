/* Decodes what an instruction does to memory. */
#pragma once

#include <ucontext.h>

#include "util/base.h"

struct access {
    bool is_known; /* it does the same at any address, and touches memory as the other fields say */
    bool writes;
    bool is_atomic; /* exclusive, ordered, or a read and a write in one */
    uintptr_t start;
    size_t size; /* 0 where that is not decoded, and then `start` means nothing */
};

struct access access_decode(uint32_t word, const mcontext_t *registers);

/* Whether the instruction can lie between an exclusive load and its store, which any signal makes fail. */
bool access_is_in_exclusive_pair(const uint8_t *code);
