#include "checks/kernel/yields.h"

enum { SLEEP_PTX_VERSION = 603, FIRST_KEPT = 2, KEPT_ONE_IN = 16 };

static const char YIELD[] =
    "{ .reg .pred %never; .reg .b32 %own; mov.u32 %own, %lanemask_eq; "
    "setp.eq.u32 %never, %own, 0; @%never nanosleep.u32 0; }";

static void yield(struct pass *pass, struct arena_text *code, const char *mark) {
    const struct ptx_unit *unit = pass->function->symbol->unit;
    if (unit->is_unoptimized || !ptx_has_independent_lanes(unit)) return;
    pass->program->version = (unsigned)max_u64(pass->program->version, SLEEP_PTX_VERSION);
    EMIT(pass, code, "%s%s", mark, YIELD);
}

void yield_before_call(struct pass *pass, struct arena_text *code) { yield(pass, code, ""); }

void yield_for_good(struct pass *pass, struct arena_text *code) { yield(pass, code, "/* for good */ "); }

void yielding_call(struct pass *pass, struct arena_text *code, const char *predicate, const char *operands) {
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    if (predicate) EMIT(pass, code, "@!%s bra %s;", pass_both(pass, code, NULL, predicate), done);
    yield_before_call(pass, code);
    EMIT(pass, code, "call %s;", operands);
    if (predicate) EMIT(pass, code, "%s:", done);
}

/* Whether the next line can be reached with the warp whole, whatever came before this one. */
static bool starts_afresh(const char *line, size_t length) {
    static const char *const starts[] = {"bra", "brx", "ret", "exit", "trap", "bar", ".func", ".visible"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (strncmp(line, starts[i], strlen(starts[i])) == 0) return true;
    }
    return memmem(line, length, ".sync", strlen(".sync")) || memmem(line, length, " bar", strlen(" bar")) ||
           (memmem(line, length, "call", strlen("call")) &&
            !memmem(line, length, " cudacheck_", strlen(" cudacheck_")));
}

/* More than one stays, since ptxas can prove that a check never fails, and drop its yield with it. */
void yields_thin_out(char *text) {
    char *end = text;
    size_t passed = 0;
    for (const char *line = text, *next; *line; line = next) {
        next = strchrnul(line, '\n');
        next += *next != '\0';
        bool is_yield = strncmp(line, YIELD, strlen(YIELD)) == 0;
        bool is_kept = !is_yield || passed < FIRST_KEPT || passed % KEPT_ONE_IN == 0;
        passed = starts_afresh(line, (size_t)(next - line)) ? 0 : passed + is_yield;
        if (is_kept) end = (char *)memmove(end, line, (size_t)(next - line)) + (next - line);
    }
    *end = '\0';
}
