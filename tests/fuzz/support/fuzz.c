#include "fuzz.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

void fuzz_fail(const char *file, int line, const char *condition) {
    dprintf(STDERR_FILENO, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

void fuzz_seed(const void *bytes, size_t size) {
    static int count;
    FILE *seed = fopen(scratch_printf("seed-%d", count++), "w");
    REQUIRE(seed && fwrite(bytes, 1, size, seed) == size && fclose(seed) == 0);
}

const char *fuzz_file(const void *bytes, size_t size) {
    static int fd;
    static char path[32];
    if (!path[0]) snprintf(path, sizeof path, "/proc/self/fd/%d", fd = memfd_create("input", 0));
    REQUIRE(pwrite(fd, bytes, size, 0) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    return path;
}

char **fuzz_words(struct bytes input, int *count) {
    char **words = scratch_alloc((input.size + 2) * sizeof *words);
    *count = 0;
    for (size_t at = 0, length; at < input.size; at += length + 1) {
        length = strnlen((const char *)input.start + at, input.size - at);
        words[(*count)++] = memcpy(scratch_alloc(length + 1), input.start + at, length);
    }
    return words;
}

/* By the C library's decoder, which shares nothing with util/text.c. */
UNTRACED bool fuzz_is_plain_text(const char *text) {
    static locale_t utf8;
    if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    REQUIRE(utf8);
    locale_t before = uselocale(utf8);
    while (*text) {
        wchar_t point = (unsigned char)*text;
        int length = point < 0x80 ? 1 : mbtowc(&point, text, strnlen(text, 4));
        bool is_control = (point < ' ' && point != '\n') || (point >= 0x7f && point < 0xa0);
        if (length < 0 || is_control || point > 0x10ffff) break;
        text += length;
    }
    uselocale(before);
    return !*text;
}
