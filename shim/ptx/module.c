#include "ptx/module.h"

#include <stdio.h>
#include <stdlib.h>

struct indexer {
    struct ptx_module *module;
    struct ptx_unit *unit;
    struct lexer lexer;
};

static void read_version(struct indexer *indexer) {
    char *minor;
    unsigned major = (unsigned)strtoul(lexer_take(&indexer->lexer, LEXEME_NUMBER), &minor, 10);
    indexer->unit->version = 100 * major + (*minor ? (unsigned)strtoul(minor + 1, NULL, 10) : 0);
}

static void read_target(struct indexer *indexer) {
    struct lexer *lexer = &indexer->lexer;
    indexer->unit->target = lexer_take(lexer, LEXEME_WORD);
    while (lexer_accept(lexer, ",")) {
        indexer->unit->is_unoptimized |= strcmp(lexer_take(lexer, LEXEME_WORD), "debug") == 0;
    }
}

static void read_file(struct indexer *indexer) {
    struct lexer *lexer = &indexer->lexer;
    const char *number = lexer_take(lexer, LEXEME_NUMBER);
    struct ptx_location *file = ARENA_COPY(lexer->arena, struct ptx_location, .file = lexer_take(lexer, LEXEME_STRING));
    if (lexer->kind == LEXEME_STRING) {
        const char *name = lexer_take(lexer, LEXEME_STRING);
        file->file = name[0] == '/' ? name : arena_printf(lexer->arena, "%s/%s", file->file, name);
    }
    if (lexer_accept(lexer, ",")) lexer_take_integer(lexer);
    if (lexer_accept(lexer, ",")) file->file_size = lexer_take_integer(lexer);
    arena_map_put(lexer->arena, &indexer->unit->files, number, file);
}

static void read_section(struct indexer *indexer) {
    struct lexer *lexer = &indexer->lexer;
    bool has_strings = lexer_is(lexer, ".debug_str");
    const char *start = lexer->start;
    while (!lexer_is(lexer, "{")) lexer_next(lexer);
    lexer_skip(lexer);
    if (!has_strings) return;
    indexer->unit->strings = start;
    indexer->unit->strings_end = lexer->previous_end;
}

static int strength_of(const struct ptx_symbol *symbol) {
    return !symbol ? -1 : !symbol->is_defined ? 0 : 2 - symbol->is_weak;
}

static void put_if_stronger(struct arena *arena, struct arena_map *map, struct ptx_symbol *symbol) {
    if (strength_of(symbol) > strength_of(arena_map_get(map, symbol->name, strlen(symbol->name))))
        arena_map_put(arena, map, symbol->name, symbol);
}

/* Each unit's own names get its number, as two can be the same. */
static void add_symbol(struct indexer *indexer, const struct ptx_symbol *read) {
    struct ptx_module *module = indexer->module;
    struct ptx_symbol *symbol = memcpy(arena_alloc(&module->arena, 1, sizeof *symbol), read, sizeof *read);
    bool keeps_name = symbol->is_visible || symbol->is_kernel || module->unit_count == 1;
    symbol->spelling =
        keeps_name ? symbol->name : arena_printf(&module->arena, "%s$%zu", symbol->name, module->unit_count);
    if (symbol->variable) symbol->variable->spelling = symbol->spelling;
    for (size_t i = 0; symbol->variable && i + 1 < module->unit_count; i++) {
        const struct ptx_symbol *other = arena_map_get(&module->units[i]->symbols, symbol->name, strlen(symbol->name));
        if (other && other->variable && !(other->is_visible && symbol->is_visible))
            other->variable->has_namesake = symbol->variable->has_namesake = true;
    }
    if (!symbol->variable && symbol->is_defined)
        *ARENA_PUSH(&module->arena, indexer->unit->functions, indexer->unit->function_count) = symbol;
    put_if_stronger(&module->arena, &indexer->unit->symbols, symbol);
    if (symbol->is_visible) put_if_stronger(&module->arena, &module->visible, symbol);
}

static void read_function(struct indexer *indexer, struct ptx_symbol symbol) {
    struct lexer *lexer = &indexer->lexer;
    symbol.is_kernel = lexer_is(lexer, ".entry");
    symbol.start = lexer->start;
    symbol.line = lexer->line;
    while (lexer->kind != LEXEME_WORD) lexer_skip(lexer);
    symbol.name = lexer_take(lexer, LEXEME_WORD);
    for (bool in_pragma = false; !lexer_is(lexer, "{") && (in_pragma || !lexer_is(lexer, ";")); lexer_skip(lexer))
        in_pragma = lexer_is(lexer, ".pragma") || (in_pragma && !lexer_is(lexer, ";"));
    symbol.is_defined = lexer_is(lexer, "{");
    lexer_skip(lexer);
    symbol.end = lexer->previous_end;
    add_symbol(indexer, &symbol);
}

static void read_variables(struct indexer *indexer, struct ptx_symbol symbol, bool is_extern) {
    struct lexer *lexer = &indexer->lexer;
    struct ptx_variable type = declaration_take_type(lexer);
    type.is_extern = is_extern;
    symbol.is_defined = !is_extern;
    do {
        symbol.variable = declaration_take_name(lexer, &type);
        symbol.name = symbol.variable->name;
        add_symbol(indexer, &symbol);
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ";");
}

static void read_symbol(struct indexer *indexer) {
    struct lexer *lexer = &indexer->lexer;
    bool is_extern = lexer_accept(lexer, ".extern");
    struct ptx_symbol symbol = {.unit = indexer->unit};
    symbol.is_weak = lexer_accept(lexer, ".weak") || lexer_accept(lexer, ".common");
    symbol.is_visible = lexer_accept(lexer, ".visible") || symbol.is_weak || is_extern;
    if (lexer_is(lexer, ".entry") || lexer_is(lexer, ".func")) {
        read_function(indexer, symbol);
    } else {
        read_variables(indexer, symbol, is_extern);
    }
}

/* An alias stays a function without a body, so the driver refuses a kernel that calls it. */
static void read_statement(struct indexer *indexer) {
    struct lexer *lexer = &indexer->lexer;
    if (lexer_accept(lexer, ".version")) {
        read_version(indexer);
    } else if (lexer_accept(lexer, ".target")) {
        read_target(indexer);
    } else if (lexer_accept(lexer, ".address_size")) {
        lexer_expect(lexer, "64");
    } else if (lexer_accept(lexer, ".file")) {
        read_file(indexer);
    } else if (lexer_accept(lexer, ".section")) {
        read_section(indexer);
    } else if (lexer_is(lexer, ".pragma") || lexer_is(lexer, ".alias") || lexer_is(lexer, ";")) {
        while (!lexer_accept(lexer, ";")) lexer_next(lexer);
    } else {
        read_symbol(indexer);
    }
}

struct attempt {
    struct arena *module_arena;
    void (*work)(void *);
    void *data;
    const char *failure;
};

static void try_inside(void *data) {
    struct attempt *attempt = data;
    attempt->failure = arena_try(attempt->module_arena, attempt->work, attempt->data);
}

const char *ptx_module_try(struct ptx_module *module, struct arena *arena, void (*work)(void *), void *data) {
    struct attempt attempt = {&module->arena, work, data, NULL};
    jmp_buf *escape = module->arena.escape;
    const char *failure = arena_try(arena, try_inside, &attempt);
    module->arena.escape = escape;
    return failure ? failure : attempt.failure;
}

enum { OPTIONS_MAX = 4096 };

static char *without_nuls(struct arena *arena, struct bytes text, char replacement) {
    char *copy = arena_copy_text(arena, text.size ? (const char *)text.start : "", text.size);
    for (char *at = copy; (at += strlen(at)) < copy + text.size;) *at = replacement;
    return copy;
}

static void read_options(struct ptx_unit *unit, const char *words) {
    unit->is_unoptimized |= glob_matches("* @(-g|-O?( )0|--opt-level[= ]0) *", words);
    unit->bypasses_cache = glob_matches("*-@(dlcm|def-load-cache)[= ]cg *", words);
    unit->never_fuses = glob_matches("*-fmad[= ]false *", words);
}

struct ptx_unit *ptx_module_add(struct ptx_module *module, struct bytes text, struct bytes options) {
    struct arena *arena = &module->arena;
    if ((module->text_bytes += text.size) > PTX_BYTES_MAX) arena_fail(arena, PTX_TOO_LARGE);
    if (!text.size) arena_fail(arena, PTX_NOT_UNDERSTOOD);
    char *copy = without_nuls(arena, text, '\n');
    struct ptx_unit *unit = ARENA_COPY(arena, struct ptx_unit, .text = copy);
    *ARENA_PUSH(arena, module->units, module->unit_count) = unit;
    struct indexer indexer = {module, unit, lexer_at(arena, copy, 1)};
    while (indexer.lexer.kind != LEXEME_END) read_statement(&indexer);
    if (!unit->version || !unit->target) lexer_fail(&indexer.lexer);
    read_options(unit,
                 arena_printf(arena, " %s ",
                              without_nuls(arena, bytes_part(options, 0, min_u64(options.size, OPTIONS_MAX)), ' ')));
    return unit;
}

const struct ptx_symbol *ptx_module_find(const struct ptx_module *module, const struct ptx_unit *unit, const char *name,
                                         size_t length) {
    const struct ptx_symbol *own = arena_map_get(&unit->symbols, name, length);
    return own && own->is_visible ? arena_map_get(&module->visible, name, length) : own;
}

const struct ptx_symbol *ptx_module_kernel(const struct ptx_module *module, const char *name) {
    const struct ptx_symbol *found = NULL;
    for (size_t i = 0; i < module->unit_count; i++) {
        const struct ptx_symbol *symbol = ptx_module_find(module, module->units[i], name, strlen(name));
        if (!symbol || !symbol->is_kernel || !symbol->is_defined) continue;
        if (found && found != symbol) return NULL;
        found = symbol;
    }
    return found;
}

const struct ptx_location *ptx_module_location(struct ptx_module *module, struct ptx_location location) {
    char key[96];
    size_t length = (size_t)snprintf(key, sizeof key, "%p %d %p %p", (const void *)location.file, location.line,
                                     (const void *)location.function, (const void *)location.caller);
    struct ptx_location *kept = arena_map_get(&module->interned, key, length);
    if (kept) return kept;
    kept = memcpy(arena_alloc(&module->arena, 1, sizeof location), &location, sizeof location);
    arena_map_put(&module->arena, &module->interned, arena_copy_text(&module->arena, key, length), kept);
    return kept;
}

static char *read_string(struct arena *arena, const char *bytes) {
    struct lexer lexer = lexer_at(arena, bytes, 0);
    struct arena_text text = {0};
    for (uint64_t byte; lexer_accept(&lexer, ".b8") || lexer_accept(&lexer, ",");) {
        if (!lexer_integer(&lexer, &byte) || !(char)byte) break;
        arena_add(arena, &text, "%c", (char)byte);
        lexer_next(&lexer);
    }
    return text.chars;
}

const char *ptx_module_string(struct ptx_module *module, const struct ptx_unit *unit, const char *label) {
    char key[128];
    snprintf(key, sizeof key, "%.64s:%p", label, (const void *)unit);
    char *text = arena_map_get(&module->interned, key, strlen(key));
    if (text) return text;
    size_t length = strcspn(key, ":") + 1;
    const char *at =
        unit->strings ? memmem(unit->strings, (size_t)(unit->strings_end - unit->strings), key, length) : NULL;
    text = at ? read_string(&module->arena, at + length) : NULL;
    if (!text) text = "?";
    arena_map_put(&module->arena, &module->interned, arena_copy_text(&module->arena, key, strlen(key)), text);
    return text;
}

bool ptx_has_independent_lanes(const struct ptx_unit *unit) {
    return !glob_matches("sm_[1-6][0-9]?([!0-9]*)", unit->target);
}
