#include <criterion/criterion.h>

#include "util/text.h"

Test(text, only_what_could_do_harm_is_escaped) {
    struct text text = {0};
    text_add(&text, "%s", "é€😀 \t\x7f\xc2\x9b");
    cr_assert_str_eq(text_chars(&text), "é€😀 \\x09\\x7f\\xc2\\x9b");
    cr_assert_str_eq(text_as_utf8("\t\xe0\x80\x80\xed\xa0\x80\xe2\x82"), "\t\\xe0\\x80\\x80\\xed\\xa0\\x80\\xe2\\x82");
}

Test(text, grows_past_the_first_chunk) {
    struct text text = {0};
    for (int i = 0; i < 300000; i++) text_append(&text, "0123456789", 10);
    cr_assert_eq(strlen(text_chars(&text)), 3000000);
}
