/* The calls that copy, set, allocate or free memory, or work on a word of it. */
#pragma once

#include "checks/op.h"
#include "checks/streams/steps.h"

int transfer_calls_on_transfer(struct op *op);
int transfer_calls_on_allocate(struct op *op);
int transfer_calls_on_free(struct op *op);

/* For the calls that give a variable's address. */
int transfer_calls_on_variable(struct op *op);

/* For the waits and writes of a value, alone and in a batch. */
int transfer_calls_on_word(struct op *op);
int transfer_calls_on_words(struct op *op);

/* For the calls after which all synchronous copies and memsets may wait. */
int transfer_calls_on_pointer_attribute(struct op *op);
int transfer_calls_on_context_flags(struct op *op);

/* Writes what a transfer touches, but for arrays and pageable memory, and returns how many claims that is. */
size_t transfer_calls_claims(const struct transfer *transfer, struct claim claims[2]);

/* False for an operation on no word. */
bool transfer_calls_word_claim(const struct memory_operation *operation, struct claim *claim);
