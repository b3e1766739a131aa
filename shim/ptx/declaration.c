#include "ptx/declaration.h"

#include <stdlib.h>

static const uint64_t SIZE_MAX_OF_VARIABLE = UINT64_C(1) << 46;

static const char spaces[][8] = {"generic", "global", "const", "shared", "local", "param", "reg"};

enum ptx_space ptx_space_named(const char *name, size_t length) {
    const char *colon = memchr(name, ':', length);
    if (colon) length = (size_t)(colon - name);
    for (enum ptx_space space = SPACE_GLOBAL; space < COUNT_OF(spaces); space++) {
        if (strlen(spaces[space]) == length && memcmp(spaces[space], name, length) == 0) return space;
    }
    return SPACE_GENERIC;
}

const char *ptx_space_name(enum ptx_space space) { return spaces[space]; }

uint32_t ptx_type_size(const char *name, size_t length) {
    size_t letters = starts_with(name, "bf") || starts_with(name, "tf") ? 2 : length && strchr("bsuf", name[0]);
    if (!letters || name[letters] < '1' || name[letters] > '9') return 0;
    char *end;
    uint64_t bits = strtoull(name + letters, &end, 10);
    if (*end == 'x') bits *= strtoull(end + 1, &end, 10);
    return end == name + length && bits <= 128 ? (uint32_t)bits / 8 : 0;
}

bool declaration_is_next(const struct lexer *lexer) {
    return lexer->kind == LEXEME_DIRECTIVE && ptx_space_named(lexer->start + 1, lexer->length - 1);
}

struct ptx_variable declaration_take_type(struct lexer *lexer) {
    if (!declaration_is_next(lexer)) lexer_fail(lexer);
    const char *start = lexer->start;
    struct ptx_variable type = {.space = ptx_space_named(start + 1, lexer->length - 1)};
    uint64_t elements = 1;
    for (lexer_next(lexer); lexer->kind == LEXEME_DIRECTIVE || lexer_is(lexer, "(");) {
        if (lexer_accept(lexer, ".align")) {
            uint64_t alignment = lexer_take_integer(lexer);
            if (!type.is_pointer) type.alignment = alignment;
            continue;
        }
        uint32_t size = ptx_type_size(lexer->start + 1, lexer->length - 1);
        if (size) type.size = size;
        if (size) type.is_integer = strchr("bsu", lexer->start[1]) && lexer->start[2] != 'f';
        if (lexer_is(lexer, ".v2") || lexer_is(lexer, ".v4") || lexer_is(lexer, ".v8"))
            elements = lexer->start[2] - '0';
        type.is_pointer |= lexer_is(lexer, ".ptr");
        type.is_texture |= lexer_is(lexer, ".texref") || lexer_is(lexer, ".surfref") || lexer_is(lexer, ".samplerref");
        lexer_skip(lexer);
    }
    type.size *= elements;
    type.is_integer &= elements == 1;
    type.alignment = max_u64(type.alignment, max_u64(type.size, 1));
    type.type = lexer_text_since(lexer, start);
    return type;
}

static void skip_initializer(struct lexer *lexer, struct ptx_variable *variable) {
    variable->is_initialized = true;
    for (long depth = 0; depth > 0 || !(lexer_is(lexer, ",") || lexer_is(lexer, ";")); lexer_next(lexer)) {
        variable->names_symbols |= lexer->kind == LEXEME_WORD;
        depth += lexer_is(lexer, "{") - lexer_is(lexer, "}");
    }
}

struct ptx_variable *declaration_take_name(struct lexer *lexer, const struct ptx_variable *type) {
    struct ptx_variable *variable = arena_alloc(lexer->arena, 1, sizeof *variable);
    *variable = *type;
    variable->spelling = variable->name = lexer_take(lexer, LEXEME_WORD);
    if (lexer_accept(lexer, "<")) {
        variable->range = lexer_take_integer(lexer);
        lexer_expect(lexer, ">");
    }
    variable->rest = lexer->previous_end;
    while (lexer_accept(lexer, "[")) {
        uint64_t count = lexer_is(lexer, "]") ? 0 : lexer_take_integer(lexer);
        if (__builtin_mul_overflow(variable->size, count, &variable->size) || variable->size > SIZE_MAX_OF_VARIABLE)
            lexer_fail(lexer);
        variable->is_integer = false;
        lexer_expect(lexer, "]");
    }
    if (lexer_accept(lexer, "=")) skip_initializer(lexer, variable);
    variable->rest_length = (size_t)(lexer->previous_end - variable->rest);
    return variable;
}
