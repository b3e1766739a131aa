/* libFuzzer's target for the reader of GPU core dumps. */
#include "coredump/dump.h"

#include <stdlib.h>

#include "fake_dump.h"
#include "report/dump_text.h"
#include "support/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    const uint64_t addresses[] = {AT_INLINED, AT_TOOLKIT, AT_HELPER};
    for (int i = 0; i < 12; i++) {
        struct fake_file dump = fake_dump(&(struct fake_fault){.kernel = "_Z7scatterIfLi2EEvPT_m",
                                                               .exception = i < 6 ? FAKE_ILLEGAL_ADDRESS : FAKE_TRAP,
                                                               .address = addresses[i % 3],
                                                               .has_ended = i % 2,
                                                               .shape = {{4, 1, 1}, {16, 3, 1}},
                                                               .file = "seed-0"});
        fuzz_seed(dump.bytes, dump.size);
        free(dump.bytes);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct dump dump = dump_parse((struct bytes){bytes, size});
    struct finding finding = {0};
    struct text text = {0};
    dump_tell(&dump, &finding);
    dump_text_location(&text, &finding);
    REQUIRE(text.length && fuzz_is_plain_text(text_chars(&text)));
    scratch_reset();
    return 0;
}
