/* Declarations of variables, parameters and registers. */
#pragma once

#include "ptx/lexer.h"

enum ptx_space { SPACE_GENERIC, SPACE_GLOBAL, SPACE_CONST, SPACE_SHARED, SPACE_LOCAL, SPACE_PARAM, SPACE_REGISTER };

struct ptx_variable {
    const char *name;     /* in the source, by which the driver knows it */
    const char *spelling; /* as we print it */
    const char *type;     /* all from the space to the name */
    const char *rest;     /* its dimensions and initializer: this many characters of the source */
    size_t rest_length;
    enum ptx_space space;
    uint64_t size; /* 0 if it is not given */
    uint64_t alignment;
    uint64_t range;                     /* the N of name<N>, or 0 */
    bool is_integer;                    /* one value of a type such as .b64 or .u32 */
    bool is_pointer;                    /* a parameter with .ptr */
    bool is_extern;                     /* in shared memory, it is then the dynamic part */
    bool is_texture;                    /* or surface, or sampler */
    bool has_namesake;                  /* in another unit, which the driver could take for it */
    bool is_initialized, names_symbols; /* in its initializer */
};

/* The space of a modifier or a directive, which is given without its dot; else SPACE_GENERIC. */
enum ptx_space ptx_space_named(const char *name, size_t length);
const char *ptx_space_name(enum ptx_space space);

static inline bool ptx_is_on_chip(enum ptx_space space) { return space == SPACE_SHARED || space == SPACE_LOCAL; }

/* The bytes of a type such as "f16x2", or 0. */
uint32_t ptx_type_size(const char *name, size_t length);

bool declaration_is_next(const struct lexer *lexer);

/* Takes the directives up to the first name. */
struct ptx_variable declaration_take_type(struct lexer *lexer);

/* Takes one name with its dimensions and its initializer. */
struct ptx_variable *declaration_take_name(struct lexer *lexer, const struct ptx_variable *type);
