#include <criterion/criterion.h>
#include <sys/mman.h>

#include "process/readable.h"

Test(readable, stops_at_a_protected_page) {
    char *pages = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 4096, 4096, PROT_NONE);
    cr_assert(readable(pages + 4080, 16));
    cr_assert_not(readable(pages + 4088, 16));
    cr_assert_not(readable(NULL, 8));
}
