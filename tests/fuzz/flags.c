/* libFuzzer's target for the wrapper's command line. It is only read: nothing is run or written. */
#include "cli/flags.h"

#include <getopt.h>
#include <stdlib.h>

#include "cli/fail.h"
#include "support/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    FUZZ_SEED("--sync\0--halt=abort\0--checks\0leaks,uninit\0--guard-budget=2G\0--\0./app\0--sync");
    FUZZ_SEED("--junit=%q{CUDACHECK_TEST}.xml\0--sarif\0s\0--root=.\0--test=a\0--allow-no-cuda\0app");
    FUZZ_SEED("--verbose\0report\0a.jsonl\0--gen-suppressions=%p\0--strict-warnings\0b/\0--\0--c");
    FUZZ_SEED("--log=\0--version\0--print-library\0--help\0-h");
    return 0;
}

static void read_command_line(struct bytes input) {
    int count;
    char **words = fuzz_words(input, &count);
    char **line = scratch_alloc((count + 2) * sizeof *line);
    line[0] = "cudacheck";
    memcpy(line + 1, words, count * sizeof *line);
    optind = 0; /* makes getopt forget the last line */
    REQUIRE(getopt(1, line, "+") == -1);

    struct request request = flags_read(count + 1, line);
    REQUIRE(memcmp(line + 1, words, count * sizeof *line) == 0);
    REQUIRE(request.words[0] && request.root[0] == '/');
    REQUIRE(request.merges || (request.words > line && request.words <= line + count));
    for (int i = 0; i < FORMAT_COUNT; i++) REQUIRE(!request.files[i] || request.files[i][0] == '/');
    for (int i = 0; i < OPTION_COUNT; i++)
        REQUIRE(request.from_flag[i] == (getenv(scratch_printf(OPTION_PREFIX "%s", option_table[i].name)) != NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int status = fuzz_as_process(read_command_line, (struct bytes){bytes, size});
    REQUIRE(status == FUZZ_RETURNED || status == EXIT_SUCCESS || status == STATUS_WRAPPER_FAILED);
    return 0;
}
