/* Calls in which the lanes of a warp can part. A function with an atomic or a volatile access yields, and lanes that
 * wait for it then go on alone. When ptxas runs out of registers it moves values into those that a warp shares, and
 * heeds only the yields in the caller itself: the first lanes then overwrite what the others still need. So each such
 * call follows a yield that ptxas can see, and that no lane takes.
 *
 * ptxas also takes a warp for whole after an if and an else that each have a barrier. But it notes which lanes to wait
 * for at their join before they begin, when the warp can be in parts. It then stays apart, and counts twice at the next
 * barrier. So such a join gets a yield too.
 *
 * And it can lose sight of the yields on the way to a barrier, as behind the slow path of a sine. It heeds one that
 * comes right before.
 *
 * A predicate that it has computed while the warp was whole can stay in a shared register past any yield, and make room
 * there for others when those run out. So a yield also comes before the first is computed. */
#pragma once

#include "checks/kernel/passes.h"

/* Whether the lanes of a warp must come together for it. */
static inline bool yields_end_at(const struct ptx_instruction *instruction) {
    return ptx_is(instruction, "bar barrier") || ptx_has(instruction, "sync");
}

static inline bool yields_calls(const struct arena_text *code) { return strstr(arena_chars(code), "call "); }

static inline bool yields_calls_before(const struct ptx_instruction *instruction) {
    return yields_calls(&instruction->before[VERSION_PLAIN]) || yields_calls(&instruction->before[VERSION_FAST]);
}

/* The second is never thinned out. */
void yield_before_call(struct pass *pass, struct arena_text *code);
void yield_for_good(struct pass *pass, struct arena_text *code);

/* Calls such a function of the checks if the predicate holds, which can be null. */
#define YIELDING_CALL(pass, code, predicate, ...) yielding_call(pass, code, predicate, TEXT(pass, __VA_ARGS__))
void yielding_call(struct pass *pass, struct arena_text *code, const char *predicate, const char *operands);

/* Each yield slows the compiler, and one covers all that follows it until the warp meets again. This takes the others
 * out of a printed program. */
void yields_thin_out(char *text);
