/* Seeded random choices for tests that hold the code to a model. */
#pragma once

#include <criterion/criterion.h>
#include <stdlib.h>

#include "util/base.h"

static unsigned property_seed, property_state;

#define FOR_EACH_SEED(count) for (property_seed = 1; (property_state = property_seed) <= (count); property_seed++)

static inline size_t pick(size_t count) { return (size_t)rand_r(&property_state) % count; }

#define PICK(array) ((array)[pick(COUNT_OF(array))])

/* Criterion's own assertion is too slow for an inner loop. */
#define HOLDS(condition, format, ...) \
    if (!(condition)) cr_assert_fail("seed %u: not %s; " format, property_seed, #condition, ##__VA_ARGS__)
