/* Where the pointers of a function come from. PTX has no pointer type, so this works out which operand of each sum is
 * the pointer and which the offset. It does not depend on the order of the instructions. */
#pragma once

#include "ptx/ir.h"

enum { ROOT_WORDS_MAX = 4 };

/* Eight bytes of a function's parameters. */
struct ptx_word {
    uint32_t parameter, offset;
};

/* A source of pointers that is the same for the whole call of a function. Equal ones are the same object. */
struct ptx_root {
    /* A variable, or the part of one that is an array of its own; or null. */
    const struct ptx_variable *variable;
    uint64_t start, end;

    /* Else a word of the parameters. A kernel can add several up, and only their values tell which is the pointer. */
    struct ptx_word words[ROOT_WORDS_MAX];
    size_t word_count;
};

enum ptx_type { TYPE_NUMBER, TYPE_EITHER, TYPE_POINTER };

struct ptx_origin {
    enum ptx_type type;
    const struct ptx_root *root; /* null if it has none, or if it varies */
    bool varies;                 /* then each definition has its own step */
    bool is_guess;               /* the arithmetic could have led to another object on purpose */
    bool is_aligned_down;        /* it can be that of a word that holds more than the object */
};

/* How one definition of a register gets its origin. */
struct ptx_step {
    enum {
        STEP_NULL,    /* it is a constant */
        STEP_UNKNOWN, /* only its value can tell: it was loaded, returned or put together from pieces */
        STEP_ROOT,
        STEP_COPY,   /* from `from` */
        STEP_SELECT, /* the instruction is a selp */
    } kind;
    const struct ptx_root *root;
    const struct ptx_operand *from;
    bool is_guess;
};

struct ptx_origins;

struct ptx_origins *origins_of(struct ptx_function *function);

struct ptx_origin origins_get(struct ptx_origins *origins, const struct ptx_operand *operand);
struct ptx_step origins_step(struct ptx_origins *origins, struct ptx_definition definition);
