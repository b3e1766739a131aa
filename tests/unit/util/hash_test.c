#include <criterion/criterion.h>

#include "util/hash.h"

Test(hash, never_changes_since_ids_are_made_of_it) { cr_assert_eq(hash_bytes(HASH_START, "a", 1), 0xaf63dc4c8601ec8c); }
