#include "cli/rank_set.h"

#include <stdlib.h>

#include "cli/fail.h"
#include "util/scratch.h"
#include "util/text.h"

enum { RANGES_SHOWN = 1000 };

bool rank_set_has(const struct rank_set *set, long rank) {
    return (size_t)rank / 8 < set->bytes && set->bits[rank / 8] >> rank % 8 & 1;
}

void rank_set_add(struct rank_set *set, long rank) {
    if (rank >= RANKS_MAX) fail("a record has rank %ld, but the limit is %d ranks", rank, RANKS_MAX);
    if (rank < 0 || rank_set_has(set, rank)) return;
    if ((size_t)rank / 8 >= set->bytes) {
        size_t bytes = rounded_up((size_t)rank / 8 + 1, 16);
        set->bits = must(realloc(set->bits, bytes));
        memset(set->bits + set->bytes, 0, bytes - set->bytes);
        set->bytes = bytes;
    }
    set->bits[rank / 8] |= 1 << rank % 8;
    set->count++;
}

const char *rank_set_text(const struct rank_set *set) {
    struct text list = {0};
    size_t left = set->count;
    for (long rank = 0, ranges = 0; left > 0 && ranges < RANGES_SHOWN; rank++) {
        if (!rank_set_has(set, rank)) continue;
        long first = rank;
        while (rank_set_has(set, rank + 1)) rank++;
        text_add(&list, "%s%ld", ranges++ ? ", " : "", first);
        if (rank > first) text_add(&list, "-%ld", rank);
        left -= (size_t)(rank - first + 1);
    }
    if (left) text_add(&list, " and %zu more", left);
    return set->count == 1 ? scratch_printf("rank %s", text_chars(&list))
                           : scratch_printf("%zu ranks: %s", set->count, text_chars(&list));
}
