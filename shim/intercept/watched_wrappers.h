/* The wrappers that the rows of watched_calls.def name. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "util/base.h"

/* All take integers and pointers alone, and `syscall` the most. */
enum { WORDS = 7 };

typedef uintptr_t any_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

struct watched_call {
    const char *name;
    any_function *entry;
    bool writes;
    int8_t at, size, count;
    any_function *real;
};

static inline uintptr_t watched_real(const struct watched_call *row, const uintptr_t *words) {
    return row->real(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
}

typedef uintptr_t wrapper(const struct watched_call *row, const uintptr_t *words);

/* In watched_memory.c. The first makes the call with the pages of a range open. */
uintptr_t watched_open(const struct watched_call *row, const uintptr_t *words, uintptr_t start, uintptr_t end);
wrapper watched_buffer, watched_vector, watched_message, watched_pointers, watched_string, watched_word, watched_mutex,
    watched_syscall, watched_asynchronous, watched_free, watched_munmap, watched_mprotect, watched_abort;

/* In watched_signals.c. Call the first as the process starts. */
void watched_signals_start(void);
wrapper watched_mask, watched_masked_wait, watched_handler, watched_action, watched_thread;

/* In watched_prints.c. */
int watched_vprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);
int watched_vfprintf(FILE *stream, const char *format, va_list args) PRINTF_LIKE(2, 0);
int watched_vdprintf(int descriptor, const char *format, va_list args) PRINTF_LIKE(2, 0);
int watched_vprintf_chk(int flag, const char *format, va_list args) PRINTF_LIKE(2, 0);
int watched_vfprintf_chk(FILE *stream, int flag, const char *format, va_list args) PRINTF_LIKE(3, 0);
int watched_vdprintf_chk(int descriptor, int flag, const char *format, va_list args) PRINTF_LIKE(3, 0);
int watched_printf(const char *format, ...) PRINTF_LIKE(1, 2);
int watched_fprintf(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);
int watched_dprintf(int descriptor, const char *format, ...) PRINTF_LIKE(2, 3);
int watched_printf_chk(int flag, const char *format, ...) PRINTF_LIKE(2, 3);
int watched_fprintf_chk(FILE *stream, int flag, const char *format, ...) PRINTF_LIKE(3, 4);
int watched_dprintf_chk(int descriptor, int flag, const char *format, ...) PRINTF_LIKE(3, 4);
