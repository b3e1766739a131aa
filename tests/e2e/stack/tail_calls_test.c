/* The search for a last call that became a jump, in code at the edge of what it can meet. */
#include "../run.h"

#ifdef __aarch64__
#define JMP ".macro jmp to; b \\to; .endm; "
#define CUDA_FREE "cudaFree"
#else
#define JMP ""
#define CUDA_FREE "cudaFree@PLT"
#endif

/* `main` calls `hop`, which is given as assembly and ends in a jump to a call that fails. */
static struct run run_through(const char *hop) {
    return run(
        "echo 'void hop(long); int main(void) { hop(8); }' >app.c\n"
        "echo '" JMP
        ".section .note.GNU-stack; .text; .globl hop; .type hop, @function; %s' >hop.s\n"
        "cc -g app.c hop.s $T/fake/libcudart.so.13 -Wl,-z,now -o app && checked ./app",
        hop);
}

Test(tail_calls, a_symbol_that_reaches_past_its_module_is_not_searched_for_jumps) {
    ASSERT_AT(only_error(run_through("hop: jmp " CUDA_FREE "; .size hop, . - hop")), "stack.0.function", "hop");
    struct run r = run_through("hop: jmp " CUDA_FREE "; .size hop, 65536");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(only_error(r), "call", "cudaFree");
}

Test(tail_calls, the_search_for_jumps_ends_among_functions_that_jump_to_each_other) {
    struct run r = run_through("hop: jmp " CUDA_FREE
                               "; .rept 3000; jmp back; .endr; .size hop, . - hop\n"
                               ".type back, @function; back: .rept 3000; jmp hop; .endr; .size back, . - back");
    ASSERT_AT(only_error(r), "stack.0.function", "main");
}
