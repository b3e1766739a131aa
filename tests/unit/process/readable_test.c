#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process/readable.h"

Test(readable, stops_at_a_protected_page) {
    size_t page = getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    cr_assert(readable(pages + page - 16, 16));
    cr_assert_not(readable(pages + page - 8, 16));
    cr_assert_not(readable(NULL, 8));
}
