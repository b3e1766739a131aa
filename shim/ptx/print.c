#include "ptx/print.h"

#include <inttypes.h>

struct printer {
    const struct ptx_function *function;
    struct arena_text *out;
};

#define PRINT(printer, ...) arena_add((printer)->function->arena, (printer)->out, __VA_ARGS__)

static void print_operand(const struct printer *printer, const struct ptx_operand *operand);

static void print_items(const struct printer *printer, const struct ptx_operand *items, size_t count,
                        const char *between) {
    for (size_t i = 0; i < count; i++) {
        if (i) PRINT(printer, "%s", between);
        print_operand(printer, &items[i]);
    }
}

static void print_list(const struct printer *printer, const struct ptx_operand *list) {
    if (list->bracket == '|') return print_items(printer, list->items, list->count, "|");
    PRINT(printer, "%c", list->bracket);
    print_items(printer, list->items, list->count, ", ");
    PRINT(printer, "%c", list->bracket == '{' ? '}' : list->bracket == '[' ? ']' : ')');
}

static void print_operand(const struct printer *printer, const struct ptx_operand *operand) {
    const char *name = operand->text;
    switch (operand->kind) {
    case OPERAND_LIST:
        return print_list(printer, operand);
    case OPERAND_REGISTER:
        PRINT(printer, "%.1s%s%s", &operand->sign, operand->reg->spelling, name ? name : "");
        break;
    case OPERAND_VARIABLE:
        name = operand->variable->spelling;
        const char *replacement = arena_map_get(&printer->function->replaced, name, strlen(name));
        PRINT(printer, "%s", replacement ? replacement : name);
        break;
    case OPERAND_FUNCTION:
        return PRINT(printer, "%s", operand->function->spelling);
    case OPERAND_LABEL:
        return PRINT(printer, "%s", operand->label->spelling);
    default:
        return PRINT(printer, "%s", name);
    }
    if (operand->number) PRINT(printer, "+%" PRId64, operand->number);
}

const char *ptx_operand_text(const struct ptx_function *function, const struct ptx_operand *operand) {
    struct arena_text text = {0};
    print_operand(&(struct printer){function, &text}, operand);
    return arena_chars(&text);
}

const char *ptx_spelled(const struct ptx_function *function, const struct ptx_operand *operand, const char *name) {
    struct ptx_operand base = *operand;
    base.number = 0;
    struct ptx_register renamed = {.spelling = name};
    if (name) base.reg = &renamed;
    return ptx_operand_text(function, &base);
}

const char *ptx_guard_text(const struct ptx_function *function, const struct ptx_instruction *instruction) {
    if (!ptx_is_guarded(instruction)) return "";
    return arena_printf(function->arena, "@%s ", ptx_operand_text(function, &instruction->guard));
}

/* `more` has a comma before each item. */
static const char *following(const struct arena_text *more, size_t count) {
    return arena_chars(more) + (more->length && !count);
}

static void print_changed_call(const struct printer *printer, const struct ptx_instruction *call) {
    const struct ptx_operand *arguments = ptx_arguments(call);
    print_items(printer, call->operands, call->has_results, "");
    PRINT(printer, "%s%s, (", call->has_results ? ", " : "", ptx_callee(call)->function->spelling);
    print_items(printer, arguments->items, arguments->count, ", ");
    PRINT(printer, "%s)", following(&call->more_arguments, arguments->count));
}

static void print_instruction(const struct printer *printer, const struct ptx_instruction *instruction,
                              enum ptx_version version) {
    PRINT(printer, "%s", arena_chars(&instruction->before[version]));
    if (instruction->instead[version]) {
        PRINT(printer, "%s\n", instruction->instead[version]);
    } else if (instruction->opcode[0]) {
        PRINT(printer, "%s%s ", ptx_guard_text(printer->function, instruction),
              instruction->new_opcode ? instruction->new_opcode : instruction->opcode);
        if (instruction->more_arguments.length) {
            print_changed_call(printer, instruction);
        } else {
            print_items(printer, instruction->operands, instruction->operand_count, ", ");
        }
        PRINT(printer, ";\n");
    }
    if (instruction->after.length) PRINT(printer, "%s", instruction->after.chars);
}

/* Inside the braces the loop's label is another. */
static void print_loop_version(const struct printer *printer, const struct ptx_block *block, enum ptx_version version) {
    const struct ptx_instruction *instructions = printer->function->instructions;
    PRINT(printer, "{\n%s:\n", instructions[block->loop_end - 1].operands[0].label->spelling);
    for (size_t at = block->start; at < block->loop_end; at++) print_instruction(printer, &instructions[at], version);
    PRINT(printer, "}\n");
}

static void print_loop_twice(const struct printer *printer, const struct ptx_block *block) {
    PRINT(printer, "%s@%s bra $S%zu;\n", arena_chars(&block->test), block->is_slow, block->start);
    print_loop_version(printer, block, VERSION_FAST);
    PRINT(printer, "bra $E%zu;\n$S%zu:\n", block->start, block->start);
    print_loop_version(printer, block, VERSION_PLAIN);
    PRINT(printer, "$E%zu:\n", block->start);
}

static void print_body(const struct printer *printer) {
    const struct ptx_function *function = printer->function;
    for (size_t at = 0, next_label = 0; at < function->instruction_count;) {
        for (; next_label < function->label_count && function->labels[next_label]->position <= at; next_label++) {
            if (function->labels[next_label]->is_used) PRINT(printer, "%s:\n", function->labels[next_label]->spelling);
        }
        const struct ptx_block *block = function->instructions[at].block;
        if (block->is_slow) {
            print_loop_twice(printer, block);
            at = block->loop_end;
        } else {
            print_instruction(printer, &function->instructions[at++], VERSION_PLAIN);
        }
    }
}

static void print_parameters(const struct printer *printer, struct ptx_variable *const *parameters, size_t count) {
    for (size_t i = 0; i < count; i++) {
        PRINT(printer, "%s%s %s%.*s", i ? ",\n" : "", parameters[i]->type, parameters[i]->spelling,
              (int)parameters[i]->rest_length, parameters[i]->rest);
    }
}

void ptx_print_function(const struct ptx_function *function, struct arena_text *out) {
    const struct printer *printer = &(struct printer){function, out};
    PRINT(printer, "%s%s", function->symbol->is_kernel ? ".entry " : ".func ", function->result_count ? "(" : "");
    print_parameters(printer, function->results, function->result_count);
    PRINT(printer, "%s%s(", function->result_count ? ") " : "", function->symbol->spelling);
    print_parameters(printer, function->parameters, function->parameter_count);
    PRINT(printer, "%s)\n%s%s{\n", following(&function->more_parameters, function->parameter_count),
          function->directives, function->register_limits);
    for (size_t i = 0; i < function->register_count; i++) {
        const struct ptx_register *reg = function->registers[i];
        if (!reg->is_parameter) PRINT(printer, "%s %s;\n", reg->declaration->type, reg->spelling);
    }
    const size_t *temporaries = function->temporaries;
    PRINT(printer, ".reg .pred %%q<%zu>;\n.reg .b32 %%w<%zu>;\n.reg .b64 %%x<%zu>;\n%s%s",
          temporaries[TEMPORARY_PREDICATE] + 1, temporaries[TEMPORARY_32] + 1, temporaries[TEMPORARY_64] + 1,
          arena_chars(&function->declarations), arena_chars(&function->prologue));
    print_body(printer);
    PRINT(printer, "}\n");
}

const char *ptx_print(const struct ptx_program *program) {
    struct ptx_function *kernel = ptx_program_kernel(program);
    struct arena_text out = {0};
    const struct printer *printer = &(struct printer){kernel, &out};
    PRINT(printer, ".version %u.%u\n.target %s\n.address_size 64\n", program->version / 100, program->version % 100,
          kernel->symbol->unit->target);
    for (size_t i = 0; i < program->external_count; i++) {
        const struct ptx_symbol *external = program->externals[i];
        PRINT(printer, ".extern %.*s\n", (int)(external->end - external->start), external->start);
    }
    for (size_t i = 0; i < program->variable_count; i++) {
        const struct ptx_variable *variable = program->variables[i];
        if (arena_map_get(&program->dropped, variable->spelling, strlen(variable->spelling))) continue;
        PRINT(printer, "%s%s %s%.*s;\n", variable->is_extern ? ".extern " : "", variable->type, variable->spelling,
              (int)variable->rest_length, variable->rest);
    }
    PRINT(printer, "%s", arena_chars(&program->preamble));
    if (program->registers_max)
        kernel->register_limits = arena_printf(program->arena, ".maxnreg %u\n", program->registers_max);
    for (size_t i = 0; i < program->function_count; i++) {
        if (program->functions[i] == kernel) PRINT(printer, ".visible ");
        ptx_print_function(program->functions[i], &out);
    }
    return out.chars;
}
