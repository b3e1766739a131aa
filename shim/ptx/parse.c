#include "ptx/parse.h"

#include "ptx/blocks.h"
#include "ptx/scopes.h"

enum { DEPTH_MAX = 256 };

/* The first operand of these is read, though it is no address. */
#define WITHOUT_RESULTS "bra brx bar barrier nanosleep stackrestore tcgen05.dealloc"

struct parser {
    struct ptx_module *module;
    const struct ptx_unit *unit;
    struct ptx_function *function;
    struct lexer lexer;
    struct ptx_scope *scope;
    struct ptx_scope **scopes; /* of each instruction */
    size_t scope_count;
    unsigned depth;
    const struct ptx_location *location;
    struct arena_map places; /* the last location at each file, line and column */
};

static bool ends_operand(const struct lexer *lexer) {
    return lexer->kind == LEXEME_SIGN && strchr(",;})]", *lexer->start);
}

/* Compilers write sums of products at most. It wraps as PTX does. */
static uint64_t take_offset(struct lexer *lexer) {
    uint64_t sum = 0;
    while (lexer_is(lexer, "+") || lexer_is(lexer, "-")) {
        uint64_t term = 1;
        for (; lexer_is(lexer, "+") || lexer_is(lexer, "-"); lexer_next(lexer))
            term = *lexer->start == '-' ? -term : term;
        do term *= lexer_take_integer(lexer);
        while (lexer_accept(lexer, "*"));
        sum += term;
    }
    return sum;
}

static struct ptx_operand take_constant(struct lexer *lexer) {
    const char *start = lexer->start;
    bool is_negative = lexer_accept(lexer, "-");
    uint64_t value = 0;
    bool is_integer = lexer_integer(lexer, &value);
    size_t tokens = 0;
    for (long depth = 0; depth > 0 || !ends_operand(lexer); lexer_next(lexer), tokens++) {
        if (lexer->kind == LEXEME_WORD && !lexer_is(lexer, "WARP_SZ")) lexer_fail(lexer);
        depth += lexer_is(lexer, "(") - lexer_is(lexer, ")");
    }
    if (!tokens) lexer_fail(lexer);
    return (struct ptx_operand){is_integer && tokens == 1 ? OPERAND_INTEGER : OPERAND_TEXT,
                                .text = lexer_text_since(lexer, start),
                                .number = (int64_t)(is_negative ? -value : value)};
}

/* What is not declared can be a label, which may come later. */
static struct ptx_operand take_name(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_operand operand = {0};
    const char *dot = memchr(lexer->start, '.', lexer->length);
    size_t length = dot ? (size_t)(dot - lexer->start) : lexer->length;
    const struct ptx_symbol *symbol;
    if (scopes_find(parser->function, parser->scope, lexer->start, length, &operand)) {
        if (dot) operand.text = arena_copy_text(lexer->arena, dot, lexer->length - length);
    } else if ((symbol = ptx_module_find(parser->module, parser->unit, lexer->start, length))) {
        operand = symbol->variable ? (struct ptx_operand){OPERAND_VARIABLE, .variable = symbol->variable}
                                   : (struct ptx_operand){OPERAND_FUNCTION, .function = symbol};
    } else {
        operand.text = arena_copy_text(lexer->arena, lexer->start, lexer->length);
    }
    lexer_next(lexer);
    operand.number = (int64_t)take_offset(lexer);
    if (operand.kind == OPERAND_VARIABLE ? dot != NULL : operand.kind != OPERAND_REGISTER && operand.number)
        lexer_fail(lexer);
    return operand;
}

static struct ptx_operand take_operand(struct parser *parser, bool in_call);

static struct ptx_operand take_list(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_operand list = {OPERAND_LIST, .bracket = *lexer->start};
    const char *closing = list.bracket == '{' ? "}" : list.bracket == '[' ? "]" : ")";
    if (++parser->depth > DEPTH_MAX) lexer_fail(lexer);
    for (lexer_next(lexer); !lexer_accept(lexer, closing);) {
        if (list.count) lexer_expect(lexer, ",");
        struct ptx_operand item = take_operand(parser, false);
        *ARENA_PUSH(lexer->arena, list.items, list.count) = item;
    }
    parser->depth--;
    return list;
}

static struct ptx_operand take_operand(struct parser *parser, bool in_call) {
    struct lexer *lexer = &parser->lexer;
    if (lexer_is(lexer, "{") || lexer_is(lexer, "[") || (in_call && lexer_is(lexer, "("))) return take_list(parser);
    struct lexer after_sign = *lexer;
    char sign = lexer_accept(&after_sign, "!") || lexer_accept(&after_sign, "-") ? *lexer->start : '\0';
    if (after_sign.kind != LEXEME_WORD || lexer_is(&after_sign, "WARP_SZ")) return take_constant(lexer);
    *lexer = after_sign;
    struct ptx_operand operand = take_name(parser);
    operand.sign = sign;
    if (sign && operand.kind != OPERAND_REGISTER) lexer_fail(lexer);
    return operand;
}

static struct ptx_instruction *add_statement(struct parser *parser, const char *text) {
    struct ptx_function *function = parser->function;
    *ARENA_PUSH(function->arena, parser->scopes, parser->scope_count) = parser->scope;
    struct ptx_instruction *added = ARENA_PUSH(function->arena, function->instructions, function->instruction_count);
    added->position = function->instruction_count - 1;
    added->opcode = text;
    added->guard.text = "";
    return added;
}

static void take_operands(struct parser *parser, struct ptx_instruction *instruction) {
    struct lexer *lexer = &parser->lexer;
    bool is_jump = ptx_is(instruction, "bra .branchtargets");
    while (!lexer_accept(lexer, ";")) {
        if (instruction->operand_count) lexer_expect(lexer, ",");
        struct ptx_operand operand = is_jump ? (struct ptx_operand){.text = lexer_take(lexer, LEXEME_WORD)}
                                             : take_operand(parser, ptx_is(instruction, "call"));
        if (lexer_accept(lexer, "|")) {
            struct ptx_operand *pair = arena_alloc(lexer->arena, 2, sizeof *pair);
            pair[0] = operand;
            pair[1] = take_operand(parser, false);
            operand = (struct ptx_operand){OPERAND_LIST, '|', .items = pair, .count = 2};
        }
        *ARENA_PUSH(lexer->arena, instruction->operands, instruction->operand_count) = operand;
    }
}

static void take_instruction(struct parser *parser, struct ptx_operand guard, const char *opcode, uint32_t line) {
    struct lexer *lexer = &parser->lexer;
    while (lexer->kind == LEXEME_DIRECTIVE)
        opcode = arena_printf(lexer->arena, "%s%s", opcode, lexer_take(lexer, LEXEME_DIRECTIVE));
    struct ptx_instruction *instruction = add_statement(parser, opcode);
    instruction->guard = guard;
    instruction->location = line < parser->unit->location_count ? parser->unit->locations[line] : parser->location;
    if (line < parser->unit->location_count) instruction->machine_floats = parser->unit->machine_floats[line];
    take_operands(parser, instruction);
    const struct ptx_operand *first = ptx_operand(instruction, 0);
    instruction->has_results = ptx_is(instruction, "call")
                                   ? first->bracket == '('
                                   : instruction->operand_count && first->bracket != '[' &&
                                         (!ptx_is(instruction, WITHOUT_RESULTS) || ptx_has(instruction, "red"));
}

static const char *take_place(struct parser *parser, struct ptx_location *location) {
    struct lexer *lexer = &parser->lexer;
    const char *number = lexer_take(lexer, LEXEME_NUMBER);
    const struct ptx_location *file = arena_map_get(&parser->unit->files, number, strlen(number));
    *location = file ? *file : (struct ptx_location){0};
    location->line = (int)(lexer_take_integer(lexer) & INT32_MAX);
    return arena_printf(lexer->arena, "%s %d %s", number, location->line, lexer_take(lexer, LEXEME_NUMBER));
}

static const struct ptx_location *kept(struct parser *parser, struct ptx_location location) {
    return location.file && location.line ? ptx_module_location(parser->module, location) : location.caller;
}

/* inlined_at names an earlier .loc, which has its own. */
static void take_location(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_location location;
    const char *place = take_place(parser, &location);
    while (lexer_accept(lexer, ",")) {
        if (lexer_accept(lexer, "function_name")) {
            const char *label = lexer_take(lexer, lexer->kind == LEXEME_WORD ? LEXEME_WORD : LEXEME_DIRECTIVE);
            location.function = take_offset(lexer) ? "?" : ptx_module_string(parser->module, parser->unit, label);
            continue;
        }
        lexer_expect(lexer, "inlined_at");
        struct ptx_location caller;
        const char *its_place = take_place(parser, &caller);
        location.caller = arena_map_get(&parser->places, its_place, strlen(its_place));
        if (!location.caller) location.caller = kept(parser, caller);
    }
    parser->location = kept(parser, location);
    arena_map_put(lexer->arena, &parser->places, place, (void *)parser->location);
}

static void take_declarations(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_variable type = declaration_take_type(lexer);
    do {
        struct ptx_variable *variable = declaration_take_name(lexer, &type);
        scopes_declare(parser->function, parser->scope, variable);
        if (type.space == SPACE_REGISTER) continue;
        if (type.space == SPACE_GLOBAL || type.space == SPACE_CONST) lexer_fail(lexer);
        add_statement(parser, arena_printf(lexer->arena, "%s %s%.*s", type.type, variable->spelling,
                                           (int)variable->rest_length, variable->rest));
    } while (lexer_accept(lexer, ","));
    lexer_expect(lexer, ";");
}

static void take_directive(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    const char *start = lexer->start;
    if (lexer_accept(lexer, ".loc")) {
        take_location(parser);
    } else if (declaration_is_next(lexer)) {
        take_declarations(parser);
    } else if (lexer_accept(lexer, ".branchtargets")) {
        take_operands(parser, add_statement(parser, ".branchtargets"));
    } else if (lexer_is(lexer, ".pragma") || lexer_is(lexer, ".callprototype") || lexer_is(lexer, ".calltargets")) {
        while (!lexer_is(lexer, ";")) lexer_next(lexer);
        add_statement(parser, lexer_text_since(lexer, start));
        lexer_next(lexer);
    } else {
        lexer_fail(lexer);
    }
}

static void take_statement(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_operand guard = {.text = ""};
    uint32_t line = lexer->line;
    if (lexer_accept(lexer, "@") && (guard = take_operand(parser, false)).kind != OPERAND_REGISTER) lexer_fail(lexer);
    const char *word = lexer_take(lexer, LEXEME_WORD);
    if (guard.kind != OPERAND_REGISTER && lexer_accept(lexer, ":")) {
        scopes_add_label(parser->function, parser->scope, word);
    } else {
        take_instruction(parser, guard, word, line);
    }
}

static void take_scope(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    if (++parser->depth > DEPTH_MAX) lexer_fail(lexer);
    for (lexer_expect(lexer, "{"); !lexer_accept(lexer, "}");) {
        if (lexer_is(lexer, "{")) {
            struct ptx_scope *outer = parser->scope;
            parser->scope = ARENA_COPY(lexer->arena, struct ptx_scope, .outer = outer);
            take_scope(parser);
            parser->scope = outer;
        } else if (lexer->kind == LEXEME_DIRECTIVE) {
            take_directive(parser);
        } else if (!lexer_accept(lexer, ";")) {
            take_statement(parser);
        }
    }
    parser->depth--;
}

static void take_parameters(struct parser *parser, struct ptx_variable ***parameters, size_t *count) {
    struct lexer *lexer = &parser->lexer;
    if (!lexer_accept(lexer, "(")) return;
    while (!lexer_accept(lexer, ")")) {
        if (*count) lexer_expect(lexer, ",");
        struct ptx_variable type = declaration_take_type(lexer);
        struct ptx_variable *parameter = declaration_take_name(lexer, &type);
        struct ptx_register *reg = scopes_declare(parser->function, parser->scope, parameter);
        if (reg) reg->is_parameter = true;
        if (reg) parameter->spelling = reg->spelling;
        *ARENA_PUSH(lexer->arena, *parameters, *count) = parameter;
    }
}

static void take_header(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ptx_function *function = parser->function;
    lexer_next(lexer);
    take_parameters(parser, &function->results, &function->result_count);
    lexer_take(lexer, LEXEME_WORD);
    take_parameters(parser, &function->parameters, &function->parameter_count);
    struct arena_text directives[2] = {0};
    while (!lexer_is(lexer, "{")) {
        const char *start = lexer->start;
        bool bounds_registers = lexer_is(lexer, ".maxnreg") || lexer_is(lexer, ".minnctapersm");
        do lexer_next(lexer);
        while (lexer->kind != LEXEME_DIRECTIVE && !lexer_is(lexer, "{"));
        arena_add(lexer->arena, &directives[bounds_registers], "%s\n", lexer_text_since(lexer, start));
    }
    function->directives = arena_chars(&directives[false]);
    function->register_limits = arena_chars(&directives[true]);
}

static void resolve_labels(const struct parser *parser, const struct ptx_scope *scope, struct ptx_operand *operands,
                           size_t count) {
    for (struct ptx_operand *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == OPERAND_LIST && operand->count)
            resolve_labels(parser, scope, operand->items, operand->count);
        if (operand->kind != OPERAND_TEXT) continue;
        struct ptx_label *label = scopes_label(scope, operand->text);
        if (label) *operand = (struct ptx_operand){OPERAND_LABEL, .label = label};
        if (label) label->is_used = true;
        if (!label && !glob_matches("@(_|WARP_SZ*|[!a-zA-Z_$]*)", operand->text)) lexer_fail(&parser->lexer);
    }
}

struct ptx_function *ptx_parse(struct arena *arena, struct ptx_module *module, const struct ptx_symbol *symbol) {
    struct ptx_function *function = ARENA_COPY(arena, struct ptx_function, .arena = arena, .symbol = symbol);
    struct parser parser = {module, symbol->unit, function, lexer_at(arena, symbol->start, symbol->line),
                            .scope = arena_alloc(arena, 1, sizeof(struct ptx_scope))};
    take_header(&parser);
    take_scope(&parser);
    add_statement(&parser, ""); /* for the labels at the end */
    FOR_EACH_INSTRUCTION(each, function) {
        if (each->operand_count)
            resolve_labels(&parser, parser.scopes[each->position], each->operands, each->operand_count);
    }
    blocks_find(function);
    return function;
}
