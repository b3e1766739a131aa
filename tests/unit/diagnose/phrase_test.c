#include <criterion/criterion.h>

#include "diagnose/phrase.h"

Test(phrase, sizes_keep_their_digits) {
    cr_assert_str_eq(phrase_of_size(1048575).chars, "1048575 bytes");
    cr_assert_str_eq(phrase_of_size(3 << 29).chars, "1610612736 bytes (1.5 GiB)");
    cr_assert_str_eq(phrase_of_size(UINT64_MAX).chars, "18446744073709551615 bytes (16.0 EiB)");
}
