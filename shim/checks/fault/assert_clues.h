/* What the text of a failed assert tells: which kernel it is in, and what one of PyTorch's means. Call these inside
 * lock_run. */
#pragma once

#include "blame/suspects.h"
#include "checks/fault/asserts.h"

/* Leaves only the suspects that fit the assert, if any do. */
void assert_clues_sift(const struct failed_assert *failed, const struct fault_scope *fault, struct suspects *suspects);

/* A sentence, or null. */
const char *assert_clues_meaning(const struct failed_assert *failed);
