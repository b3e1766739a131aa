/* Names and programs at the edge of what the wrapper and the library can meet. */
#include "run.h"

#define RECORD "record() { echo \"{\\\"schema\\\":1,\\\"type\\\":\\\"$1\\\",${2//\\'/\\\"}}\" >>r.jsonl; }; "

Test(odd_input, a_baseline_and_sarif_hold_empty_and_very_long_names) {
    EACH(fields, "'id':'','kind':''", "'stack':[{'function':'f','file':''}]", "'stack':[{'function':'f','file':'a/'}]",
         "'stack':[{'module':'/'}]", "'kind':'$(printf '€*%.0s' {1..3000})'") {
        struct run r =
            run(RECORD
                "record start \"'command':['']\"; record finding \"'gpu':{},%s\"; record summary \"'calls':1\"\n"
                "cudacheck report --gen-suppressions=base --sarif=s r.jsonl 2>/dev/null; cat s\n"
                "cudacheck report --suppress=base r.jsonl",
                *fields);
        ASSERT_STATUS(r, 0);
        ASSERT_HAS(r.err, "with 1 suppressed");
        ASSERT_TIMES(r.out, "\"uri\":\"\"", 0);
        ASSERT_TIMES(r.out, "\"ruleId\":\"\"", 0);
    }
}

Test(odd_input, a_source_is_found_by_its_tail_under_any_number_of_folders, .disabled = SANITIZED) {
    struct run r = run(RECORD
                       "deep=$(printf '/a%%.0s' {1..50000}); touch k.cu\n"
                       "record finding \"'stack':[{'module':'$deep','file':'b$deep/k.cu'}]\"\n"
                       "(ulimit -v 97000; cudacheck report --root=. --sarif=s r.jsonl 2>/dev/null); cat s");
    cr_assert(strstr(r.out, "\"uri\":\"k.cu\""));
}

/* `main` calls `hop`, which is given as assembly and ends in a jump to a call that fails. */
static struct run run_through(const char *hop) {
    return run(
        "echo 'void hop(long); int main(void) { hop(8); }' >app.c\n"
        "echo '.section .note.GNU-stack; .text; .globl hop; .type hop, @function; %s' >hop.s\n"
        "cc -g app.c hop.s $T/fake/libcudart.so.13 -Wl,-z,now -o app && checked ./app",
        hop);
}

Test(odd_input, a_symbol_that_reaches_past_its_module_is_not_searched_for_jumps) {
    ASSERT_AT(only_error(run_through("hop: jmp cudaFree@PLT; .size hop, . - hop")), "stack.0.function", "hop");
    struct run r = run_through("hop: jmp cudaFree@PLT; .size hop, 65536");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(only_error(r), "call", "cudaFree");
}

Test(odd_input, the_search_for_jumps_ends_among_functions_that_jump_to_each_other) {
    struct run r = run_through(
        "hop: jmp cudaFree@PLT; .rept 3000; jmp back; .endr; .size hop, . - hop\n"
        ".type back, @function; back: .rept 3000; jmp hop; .endr; .size back, . - back");
    ASSERT_AT(only_error(r), "stack.0.function", "main");
}
