/* The linker's --wrap sends the project's calls here, but not those that the C library makes itself. */
#include <fts.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

void __lsan_disable(void);
void __lsan_enable(void);

enum { BLOCKS_MAX = 1 << 20 };

enum resource { RELEASED, MEMORY, STREAM, WALK };

/* A hash table of the blocks that the work was given, and a list of the slots in use. */
static struct slot {
    void *block;
    enum resource resource;
} slots[2 * BLOCKS_MAX], *used[BLOCKS_MAX];
static size_t used_count;

static bool is_running;
static jmp_buf ending;
static int status;

UNTRACED static struct slot *slot_of(const void *block) {
    size_t index = (uintptr_t)block * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    while (slots[index %= COUNT_OF(slots)].block && slots[index].block != block) index++;
    return &slots[index];
}

UNTRACED static void *hold(void *block, enum resource resource) {
    if (!is_running || !block) return block;
    struct slot *slot = slot_of(block);
    REQUIRE(used_count < BLOCKS_MAX);
    if (!slot->block) used[used_count++] = slot;
    *slot = (struct slot){block, resource};
    return block;
}

/* ASan calls it at each free, the C library's too. */
UNTRACED void __sanitizer_free_hook(const void *block) {
    if (is_running) slot_of(block)->resource = RELEASED;
}

UNTRACED static void release_all(void) {
    while (used_count) {
        struct slot *slot = used[--used_count];
        if (slot->resource == MEMORY) free(slot->block);
        if (slot->resource == STREAM) fclose(slot->block);
        if (slot->resource == WALK) fts_close(slot->block);
        *slot = (struct slot){0};
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HOLD(resource, name, parameters, arguments) \
    void *__real_##name parameters;                 \
    void *__wrap_##name parameters { return hold(__real_##name arguments, resource); }
// NOLINTEND(bugprone-macro-parentheses)

HOLD(MEMORY, malloc, (size_t size), (size))
HOLD(MEMORY, calloc, (size_t count, size_t size), (count, size))
HOLD(MEMORY, realloc, (void *old, size_t size), (old, size))
HOLD(MEMORY, strdup, (const char *text), (text))
HOLD(MEMORY, strndup, (const char *text, size_t most), (text, most))
HOLD(STREAM, fopen, (const char *path, const char *mode), (path, mode))
HOLD(WALK, fts_open, (char *const *paths, int flags, void *order), (paths, flags, order))

/* It returns the tree's node, which is a block from malloc. */
HOLD(MEMORY, tsearch, (const void *key, void **root, void *order), (key, root, order))

/* The C library keeps each value that it was ever given. */
int __wrap_setenv(const char *name, const char *value, int replaces) {
    return !replaces && getenv(name) ? 0 : putenv((char *)scratch_printf("%s=%s", name, value));
}

_Noreturn void __real_exit(int code);
_Noreturn void __wrap_exit(int code) {
    if (!is_running) __real_exit(code);
    status = code;
    longjmp(ending, 1);
}

int fuzz_as_process(void (*work)(struct bytes input), struct bytes input) {
    static char *printed;
    static size_t length;
    FILE *const out = stdout;
    FILE *const err = stderr;
    stdout = stderr = open_memstream(&printed, &length);
    clearenv();
    __lsan_disable();
    status = FUZZ_RETURNED;
    is_running = true;
    if (!setjmp(ending)) work(input);
    fclose(stdout);
    stdout = out;
    stderr = err;
    clearenv();
    scratch_reset();
    is_running = false;
    __lsan_enable();
    release_all();
    REQUIRE(strlen(printed) == length && fuzz_is_plain_text(printed));
    REQUIRE(status <= 0 || strstr(printed, "cudacheck: error: "));
    free(printed);
    return status;
}
