/* A function of PTX, parsed. Its scopes are flattened, so every register and label has a name of its own.
 *
 * A pass never changes the instructions. It adds text around them, which the printer puts in place. So every pass sees
 * the program as the user compiled it, and none instruments another's code. */
#pragma once

#include "ptx/module.h"

struct ptx_definition {
    struct ptx_instruction *instruction;
    size_t element; /* among the instruction's results */
};

struct ptx_register {
    const char *spelling;
    const struct ptx_variable *declaration;
    size_t index;
    unsigned bits;     /* of a plain integer; else 0 */
    bool is_parameter; /* of its function, and so has a value that no instruction defines */
    struct ptx_definition *definitions;
    size_t definition_count;
};

struct ptx_label {
    const char *spelling;
    size_t position; /* of the next instruction */
    bool is_used;
};

enum operand_kind {
    OPERAND_TEXT, /* a special register, a float, or an expression of constants */
    OPERAND_INTEGER,
    OPERAND_REGISTER,
    OPERAND_VARIABLE,
    OPERAND_FUNCTION,
    OPERAND_LABEL,
    OPERAND_LIST,
};

struct ptx_operand {
    enum operand_kind kind;
    char bracket;     /* of a list: one of { ( [, or | between two results */
    char sign;        /* before a register: ! or -, or 0 */
    const char *text; /* of a text or an integer, or what follows a register, such as ".x" */
    int64_t number;   /* an integer's value, or the offset from a register or a variable */
    union {
        struct ptx_register *reg;
        const struct ptx_variable *variable;
        const struct ptx_symbol *function;
        struct ptx_label *label;
        struct ptx_operand *items;
    };
    size_t count;                   /* of a list */
    struct ptx_instruction *source; /* the last to define a register that is read, if that is in the same block */
};

/* A loop can be printed twice, with a test before it that picks one. All other code is VERSION_PLAIN. */
enum ptx_version { VERSION_PLAIN, VERSION_FAST, VERSION_COUNT };

struct ptx_instruction {
    size_t position;
    const char *opcode;       /* with its modifiers. For a directive without operands, all its text */
    struct ptx_operand guard; /* a register, or an empty text */
    struct ptx_operand *operands;
    size_t operand_count;
    bool has_results;                    /* in its first operand */
    uint8_t machine_floats;              /* as in struct ptx_unit; 0 without a cubin */
    const struct ptx_location *location; /* or null */
    struct ptx_block *block;

    /* For the passes. */
    struct arena_text before[VERSION_COUNT], after;
    const char *instead[VERSION_COUNT];
    const char *new_opcode;
    struct arena_text more_arguments; /* of a call, each after a comma */
};

/* A basic block. A call ends one, since it may not return. */
struct ptx_block {
    size_t start, end;
    bool is_target;  /* of a jump */
    bool may_repeat; /* it lies between a jump back and its target */

    /* For a pass that has a loop printed twice. */
    size_t loop_end;
    struct arena_text test;
    const char *is_slow; /* the predicate that the test sets */
};

enum temporary_kind { TEMPORARY_PREDICATE, TEMPORARY_32, TEMPORARY_64, TEMPORARY_LABEL, TEMPORARY_KINDS };

struct ptx_function {
    struct arena *arena;
    const struct ptx_symbol *symbol;
    struct ptx_variable **results, **parameters;
    size_t result_count, parameter_count;
    const char *directives;      /* between its parameters and its body */
    const char *register_limits; /* those of them that bound its registers */
    struct ptx_register **registers;
    size_t register_count;
    struct ptx_instruction *instructions;
    size_t instruction_count;
    struct ptx_block *blocks;
    size_t block_count;
    struct ptx_label **labels;
    size_t label_count;

    /* For the passes. */
    struct arena_text more_parameters; /* each after a comma */
    struct arena_text prologue;
    struct arena_map replaced; /* the register that stands for a variable, by the variable's spelling */
    size_t temporaries[TEMPORARY_KINDS];
    struct arena_text declarations; /* of further registers */
};

#define FOR_EACH_INSTRUCTION(each, function) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
    for (struct ptx_instruction *each = (function)->instructions;                             \
         each < (function)->instructions + (function)->instruction_count; each++) /* NOLINT(bugprone-macro-*) */

/* Whether the opcode is one of these, which have spaces between them, with or without further modifiers. */
bool ptx_is(const struct ptx_instruction *instruction, const char *opcodes);

/* Whether it has one of these modifiers, which have spaces between them and no dots. */
bool ptx_has(const struct ptx_instruction *instruction, const char *modifiers);

/* The `index`th state space among its modifiers, or SPACE_GENERIC. */
enum ptx_space ptx_space_of(const struct ptx_instruction *instruction, size_t index);

/* The bytes of its last type, times the length of its vector. */
uint32_t ptx_size_of(const struct ptx_instruction *instruction);

/* An empty text where there is no such operand, or item of a list. What is no list is its own first item. */
const struct ptx_operand *ptx_operand(const struct ptx_instruction *instruction, size_t index);
const struct ptx_operand *ptx_item(const struct ptx_operand *operand, size_t index);

static inline size_t ptx_item_count(const struct ptx_operand *operand) {
    return operand->kind == OPERAND_LIST ? operand->count : 1;
}

/* The register, if the operand is one as a whole; else null. */
static inline struct ptx_register *ptx_plain(const struct ptx_operand *operand) {
    return operand->kind == OPERAND_REGISTER && !operand->sign && !operand->text ? operand->reg : NULL;
}

/* For two in one block, whatever their offsets. */
static inline bool ptx_is_same_value(const struct ptx_operand *a, const struct ptx_operand *b) {
    return a->kind == b->kind && a->reg == b->reg && a->source == b->source && a->sign == b->sign;
}

static inline bool ptx_is_guarded(const struct ptx_instruction *instruction) {
    return instruction->guard.kind == OPERAND_REGISTER;
}

/* What a call names, and the list of its arguments. */
const struct ptx_operand *ptx_callee(const struct ptx_instruction *call);
const struct ptx_operand *ptx_arguments(const struct ptx_instruction *call);

/* The value that a call passes at this offset of an argument, and the instruction that stores it there; else null. */
const struct ptx_operand *ptx_passed(struct ptx_instruction *call, size_t argument, uint64_t offset,
                                     struct ptx_instruction **store);

/* The one instruction that gives the register a value, as its only result; else null. */
const struct ptx_instruction *ptx_only_definition(const struct ptx_register *reg);

/* For the passes: a new register or label, and one more statement. */
const char *ptx_temporary(struct ptx_function *function, enum temporary_kind kind);
const char *ptx_new_register(struct ptx_function *function, const struct ptx_variable *declaration);
void ptx_emit(struct ptx_function *function, struct arena_text *code, const char *format, ...) PRINTF_LIKE(3, 4);

/* Emits an instruction whose first operand is a new register, and returns that. */
const char *ptx_compute(struct ptx_function *function, struct arena_text *code, enum temporary_kind kind,
                        const char *opcode, const char *operands, ...) PRINTF_LIKE(5, 6);

static inline enum temporary_kind ptx_kind_for(unsigned bits) { return bits == 64 ? TEMPORARY_64 : TEMPORARY_32; }
