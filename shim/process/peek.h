/* Reads of memory that is not ours. They cannot crash, even while another thread unmaps it. Each takes system calls. */
#pragma once

#include "util/base.h"

/* Copies at most a page. Bytes that cannot be read come as zeros, and make it return false. */
bool peek(void *to, uintptr_t from, size_t size);

/* 0 if it cannot be read. */
static inline uintptr_t peek_word(uintptr_t from) {
    uintptr_t word;
    return peek(&word, from, sizeof word) ? word : 0;
}

/* Whether a word can be the address of something that the heap or a mapping holds. */
static inline bool peek_is_pointer(uintptr_t word, size_t alignment) {
    return word >= 1 << 16 && word >> 56 == 0 && word % alignment == 0;
}
