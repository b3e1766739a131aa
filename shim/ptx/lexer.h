/* The tokens of PTX. */
#pragma once

#include "util/arena.h"

#define PTX_NOT_UNDERSTOOD "its PTX has something that cudacheck does not understand"

/* A directive begins with a dot. A word is a name or an opcode, with all its dots. A sign is one character. */
enum lexeme_kind { LEXEME_END, LEXEME_DIRECTIVE, LEXEME_WORD, LEXEME_NUMBER, LEXEME_STRING, LEXEME_SIGN };

struct lexer {
    struct arena *arena;
    enum lexeme_kind kind; /* of the current token */
    const char *start;
    size_t length;
    uint32_t line;
    const char *previous_end;
};

/* `text` has this line number, and ends with a NUL. */
struct lexer lexer_at(struct arena *arena, const char *text, uint32_t line);

/* This and the functions that take or expect something fail the arena where the text does not have it. */
void lexer_next(struct lexer *lexer);

static inline bool lexer_is(const struct lexer *lexer, const char *token) {
    return lexer->start[0] == token[0] && strlen(token) == lexer->length &&
           memcmp(lexer->start, token, lexer->length) == 0;
}

/* Moves on if the current token is this one. */
bool lexer_accept(struct lexer *lexer, const char *token);
void lexer_expect(struct lexer *lexer, const char *token);

/* A copy of the current token. A string loses its quotes and escapes. */
char *lexer_take(struct lexer *lexer, enum lexeme_kind kind);

/* False if the current token is no integer. */
bool lexer_integer(const struct lexer *lexer, uint64_t *value);
uint64_t lexer_take_integer(struct lexer *lexer);

/* Moves past the current token, and past all that it encloses if it opens a bracket of any kind. */
void lexer_skip(struct lexer *lexer);

/* A copy of the text from `start` up to the current token. */
char *lexer_text_since(const struct lexer *lexer, const char *start);

_Noreturn void lexer_fail(const struct lexer *lexer);
