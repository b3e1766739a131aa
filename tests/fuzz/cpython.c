/* libFuzzer's target for CPython's tables of lines, which code.replace() can set to any bytes, and for its texts. */
#include <stdlib.h>

#include "stack/cpython_data.h"
#include "support/fuzz.h"
#include "util/hash.h"
#include "util/text.h"

enum { LENGTH_AT = 16, BYTES_AT = 32, STATE_AT = 32, CHARACTERS_AT = 56, COMPACT = 8, FIRST_LINE = 1000 };

static const struct cpython_build build = {.minor = 12};

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    FUZZ_SEED("\x80\x00\xd8\x04\x09\xe8\x45\x01\xf8\xf1\x06\x00\x05\x0a");
    FUZZ_SEED("a\0\0\0\xe9\0\0\0\xac\x20\0\0\0\xf6\1\0\xff\xdc\0\0");
    return 0;
}

static char *object_of(size_t data_at, const void *items, size_t count, size_t width) {
    char *object = scratch_alloc(data_at + count * width);
    memcpy(object + LENGTH_AT, &count, sizeof count);
    memcpy(object + data_at, items, count * width);
    return object;
}

static void check_any_table(struct bytes input) {
    const char *table = object_of(BYTES_AT, input.start, input.size, 1);
    for (ptrdiff_t offset = -CPYTHON_UNIT; offset < 4096; offset = offset < 64 ? offset + CPYTHON_UNIT : offset * 2)
        REQUIRE(cpython_line_in_table(build, table, FIRST_LINE, offset) >= 0);
}

/* Each two bytes of the input become an entry: how many instructions it covers, and how far the line moves. */
static void check_written_table(struct bytes input) {
    enum { ENTRIES = 7 };
    struct text table = {0};
    int lines[ENTRIES * 8];
    size_t units = 0;
    int line = FIRST_LINE;
    for (size_t at = 0; at + 1 < input.size && at / 2 < ENTRIES; at += 2) {
        int covered = input.start[at] & 7;
        int step = input.start[at + 1] - 128;
        bool has_line = step != -128;
        int form = !has_line ? 15 : step >= 0 && step < 3 ? 10 + step : 13 + (input.start[at] >> 7);
        int coded = abs(step) << 1 | (step < 0);
        char entry[] = {(char)(0x80 | form << 3 | covered), (char)(0x40 | (coded & 0x3f)), (char)(coded >> 6)};
        text_append(&table, entry, has_line ? sizeof entry : 1);
        line += has_line ? step : 0;
        for (int i = 0; i <= covered; i++) lines[units++] = has_line ? line : 0;
    }
    const char *object = object_of(BYTES_AT, text_chars(&table), table.length, 1);
    for (size_t i = 0; i <= units; i++) {
        int found = cpython_line_in_table(build, object, FIRST_LINE, (ptrdiff_t)i * CPYTHON_UNIT);
        REQUIRE(found == (i < units ? lines[i] : 0));
    }
}

/* Only surrogates, which stand for bytes that Python could not decode, may come out as anything but UTF-8. */
static void check_text(struct bytes input, uint32_t width) {
    size_t count = 0;
    bool has_surrogate = false;
    for (uint64_t point; (point = bytes_number(input, count * width, width)) && point <= 0x10ffff; count++)
        has_surrogate |= point >= 0xd800 && point <= 0xdfff;
    char *str = object_of(CHARACTERS_AT, input.start, count, width);
    memcpy(str + STATE_AT, &(uint32_t){(COMPACT | width) << 2}, sizeof(uint32_t));
    const char *text = cpython_text(build, str);
    size_t characters = 0;
    for (const char *at = text; *at; at++) characters += (*at & 0xc0) != 0x80;
    REQUIRE(has_surrogate || (characters == min_u64(count, 4096) && strcmp(text_as_utf8(text), text) == 0));
    cpython_hash_ends(HASH_START, build, str, object_of(BYTES_AT, input.start, input.size, 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct bytes input = {bytes, size};
    check_any_table(input);
    check_written_table(input);
    for (uint32_t width = 1; width <= 4; width *= 2) check_text(input, width);
    scratch_reset();
    return 0;
}
