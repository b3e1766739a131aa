/* Changes of bytes seldom leave a line JSON, so this changes values. */
#pragma once

#include "util/base.h"

/* For LLVMFuzzerCustomMutator, on JSON Lines. Some changes are still libFuzzer's own. */
size_t json_mutate_lines(uint8_t *bytes, size_t size, size_t room, unsigned seed);
