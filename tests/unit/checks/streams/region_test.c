#include "checks/streams/region.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { START = 100, END = 1200 };

Test(region, gives_the_bytes_that_its_rows_cover) {
    for (int round = 0; round < 3000; round++) {
        uint64_t width = random() % 6, pitch = width + random() % 4, height = random() % 5;
        uint64_t slice = pitch * (height + random() % 3), depth = random() % 4;
        bool is_covered[END] = {false};
        for (uint64_t i = 0; i < width * height * depth; i++)
            is_covered[START + i / width / height * slice + i / width % height * pitch + i % width] = true;
        struct region region = region_of(START, width, pitch, height, slice, depth);
        for (uintptr_t from = END - 1, next = UINTPTR_MAX; from > 0; from--) {
            uint64_t run;
            next = is_covered[from] ? from : next;
            cr_assert_eq(region_next(&region, from, &run), next, "round %d, from %zu", round, (size_t)from);
            if (next != UINTPTR_MAX) cr_assert(run > 0 && !memchr(&is_covered[next], false, run));
        }
    }
}
