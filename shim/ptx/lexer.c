#include "ptx/lexer.h"

#include <stdlib.h>

void lexer_fail(const struct lexer *lexer) { arena_fail(lexer->arena, PTX_NOT_UNDERSTOOD); }

/* Not isalnum, which goes by the program's locale. */
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_in_name(char c) { return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c == '$'; }

static const char *skip_blanks(struct lexer *lexer, const char *at) {
    for (;; at++) {
        if (at[0] == '/' && at[1] == '/') at = strchrnul(at, '\n');
        if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            if (!end) lexer_fail(lexer);
            for (; at <= end; at++) lexer->line += *at == '\n';
        } else if (*at == '\n') {
            lexer->line++;
        } else if (*at != ' ' && *at != '\t' && *at != '\r') {
            return at;
        }
    }
}

static const char *end_of_word(const char *at, bool takes_dots) {
    for (at++;; at++) {
        if (at[0] == ':' && at[1] == ':') {
            at++;
        } else if (!is_in_name(*at) && !(takes_dots && *at == '.')) {
            return at;
        }
    }
}

static const char *end_of_number(const char *start) {
    const char *end = end_of_word(start, true);
    bool has_exponent = (end[-1] | ' ') == 'e' && start + strspn(start, "0123456789.") == end - 1;
    return has_exponent && (*end == '-' || *end == '+') ? end_of_word(end, false) : end;
}

static const char *end_of_string(const struct lexer *lexer, const char *at) {
    for (at++; *at != '"'; at++) {
        at += *at == '\\';
        if (!*at) lexer_fail(lexer);
    }
    return at + 1;
}

static void read_token(struct lexer *lexer, const char *from) {
    const char *at = lexer->start = skip_blanks(lexer, from);
    lexer->previous_end = from;
    lexer->kind = !*at                            ? LEXEME_END
                  : is_digit(*at)                 ? LEXEME_NUMBER
                  : is_in_name(*at) || *at == '%' ? LEXEME_WORD
                  : *at == '.'                    ? LEXEME_DIRECTIVE
                  : *at == '"'                    ? LEXEME_STRING
                                                  : LEXEME_SIGN;
    const char *end = lexer->kind == LEXEME_END      ? at
                      : lexer->kind == LEXEME_SIGN   ? at + 1
                      : lexer->kind == LEXEME_NUMBER ? end_of_number(at)
                      : lexer->kind == LEXEME_STRING ? end_of_string(lexer, at)
                                                     : end_of_word(at, lexer->kind == LEXEME_WORD);
    lexer->length = (size_t)(end - at);
}

struct lexer lexer_at(struct arena *arena, const char *text, uint32_t line) {
    struct lexer lexer = {.arena = arena, .line = line};
    read_token(&lexer, text);
    return lexer;
}

void lexer_next(struct lexer *lexer) {
    if (lexer->kind == LEXEME_END) lexer_fail(lexer);
    read_token(lexer, lexer->start + lexer->length);
}

bool lexer_accept(struct lexer *lexer, const char *token) {
    if (!lexer_is(lexer, token)) return false;
    lexer_next(lexer);
    return true;
}

void lexer_expect(struct lexer *lexer, const char *token) {
    if (!lexer_accept(lexer, token)) lexer_fail(lexer);
}

/* Compilers write a byte that is not ASCII as three octal digits. */
static void unquote(char *text) {
    char *to = text;
    for (const char *from = text + 1; *from != '"'; from++) {
        bool is_escaped = *from == '\\';
        from += is_escaped;
        bool is_octal = is_escaped && strspn(from, "01234567") >= 3;
        *to++ = (char)(is_octal ? (from[0] - '0') << 6 | (from[1] - '0') << 3 | (from[2] - '0') : *from);
        from += is_octal ? 2 : 0;
    }
    *to = '\0';
}

char *lexer_take(struct lexer *lexer, enum lexeme_kind kind) {
    if (lexer->kind != kind) lexer_fail(lexer);
    char *text = arena_copy_text(lexer->arena, lexer->start, lexer->length);
    if (kind == LEXEME_STRING) unquote(text);
    lexer_next(lexer);
    return text;
}

bool lexer_integer(const struct lexer *lexer, uint64_t *value) {
    if (lexer->kind != LEXEME_NUMBER) return false;
    bool is_binary = lexer->start[0] == '0' && (lexer->start[1] | ' ') == 'b';
    char *end;
    *value = strtoull(lexer->start + (is_binary ? 2 : 0), &end, is_binary ? 2 : 0);
    return end + (*end == 'U') == lexer->start + lexer->length;
}

uint64_t lexer_take_integer(struct lexer *lexer) {
    uint64_t value;
    if (!lexer_integer(lexer, &value)) lexer_fail(lexer);
    lexer_next(lexer);
    return value;
}

void lexer_skip(struct lexer *lexer) {
    long depth = 0;
    do {
        if (lexer->kind == LEXEME_SIGN) depth += !!strchr("{([", *lexer->start) - !!strchr("})]", *lexer->start);
        lexer_next(lexer);
    } while (depth > 0);
}

char *lexer_text_since(const struct lexer *lexer, const char *start) {
    return arena_copy_text(lexer->arena, start,
                           lexer->previous_end > start ? (size_t)(lexer->previous_end - start) : 0);
}
