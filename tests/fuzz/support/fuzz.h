/* What libFuzzer's targets share. Each runs in the folder of its corpus, and writes its seeds there as it starts. */
#pragma once

#include "util/bytes.h"
#include "util/scratch.h"

/* For code whose branches are not to steer the fuzzer. */
#define UNTRACED __attribute__((no_sanitize("coverage")))

/* An invariant. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

void fuzz_seed(const void *bytes, size_t size);
#define FUZZ_SEED(literal) fuzz_seed(literal, sizeof(literal) - 1)

/* The path of an executable file in memory that holds these bytes, until the next call. */
const char *fuzz_file(const void *bytes, size_t size);

/* The texts that NULs divide the input into, and then a null. In scratch memory. */
char **fuzz_words(struct bytes input, int *count);

/* Whether it is UTF-8 with no control character but line breaks. */
bool fuzz_is_plain_text(const char *text);

enum { FUZZ_RETURNED = -1 };

/* Runs code that may exit, and that frees nothing, as if it were a process: it starts with an empty environment, and
 * all that it holds is released afterwards, scratch memory too. Requires that it prints plain text alone, and that it
 * says why if it fails. Returns its exit status, or FUZZ_RETURNED. */
int fuzz_as_process(void (*work)(struct bytes input), struct bytes input);
