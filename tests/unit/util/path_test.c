#include <criterion/criterion.h>
#include <stdlib.h>

#include "util/path.h"

Test(path, expands_and_knows_its_limit) {
    char path[PATH_MAX];
    setenv("WHO", "%p", true);
    cr_assert(path_expand("/%%/%q{WHO}%q{NOT_SET}", path));
    cr_assert_str_eq(path, "/%/%p");
    cr_assert_not(path_varies("/%%p.%h"));

    char large[PATH_MAX] = {0};
    setenv("WHO", memset(large, 'x', sizeof large - 1), true);
    cr_assert_not(path_expand("/%q{WHO}", path));
}
