/* The NaN in fresh and freed memory, and how grave a copy of it is. */
#include "../../run.h"

#define READS "$T/static-13 reads_fresh_and_freed_memory"
#define COPIES "cudacheck --checks=uninit --report=report.jsonl $T/static-13 copies_what_is_filled_less_and_less"

Test(fills, the_summaries_say_which_memory_holds_nan) {
    const char *const cases[][4] = {
        {"standard", "1\n1\n", "[\"fresh\",\"freed\"]", " fresh and freed device memory was filled with NaN"},
        {"uninit", "1\n0\n", "[\"fresh\"]", " fresh device memory was filled"},
        {"redzones", "0\n1\n", "[\"freed\"]", " freed device memory was filled"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r = run("CUDACHECK_CHECKS=%s CUDACHECK_VERBOSE=1 checked " READS, cases[i][0]);
        cr_assert_str_eq(r.out, cases[i][1]);
        ASSERT_AT(r.summary, "coverage.filled", cases[i][2]);
        ASSERT_HAS(r.err, cases[i][3]);
        ASSERT_HAS(run("cudacheck --checks=%s " READS, cases[i][0]).err, cases[i][3]);
    }
    ASSERT_TIMES(run("cudacheck --checks=leaks " READS).err, "was filled", 0);
}

Test(fills, bytes_of_0xff_that_the_program_wrote_are_no_finding) {
    struct run r = run("LEAST=4000 " COPIES);
    ASSERT_AT(r.summary, "warnings", "0");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(only_warning(run("LEAST=3000 " COPIES)), "bytes", "1000");
}

Test(fills, a_partly_filled_buffer_is_a_warning_that_neither_fails_nor_halts) {
    struct run r = run("LEAST=1000 CUDACHECK_HALT=1 " COPIES);
    ASSERT_AT(r.summary, "warnings", "1");
    ASSERT_STATUS(r, 0);
    cr_assert_str_eq(r.out, "1\n");
}

Test(fills, an_empty_buffer_is_an_error_even_after_a_warning_from_the_same_place) {
    struct run r = run("LEAST=0 " COPIES);
    ASSERT_AT(only_error(r), "bytes", "4000");
    ASSERT_AT(r.summary, "warnings", "1");
    ASSERT_STATUS(r, 66);
}

Test(fills, allocations_and_frees_wait_for_no_kernel_and_are_checked_all_the_same) {
    struct run r =
        run("FAKE_MEBIBYTES=64 CUDACHECK_CHECKS=standard checked $T/static-13 allocates_and_frees_without_work");
    cr_assert_str_eq(r.out, "0\n");
    ASSERT_AT(only_error(r), "kind", "use-after-free");
    assert_points_at(only_error(r), "launches.0.stack", "allocates_and_frees_without_work");
}

Test(fills, none_is_put_off_where_the_memory_can_be_written_unseen) {
    const char *form =
        "cp $T/other_preload.so libibverbs.so.1; %s CUDACHECK_CHECKS=redzones,uninit checked $T/static-13 "
        "is_written_behind_the_drivers_back";
    EACH(how, "WRITER=./libibverbs.so.1", "RUNS=1", "ASKS=1") cr_assert_str_eq(run(form, *how).out, "0\n", "%s", *how);
    cr_assert_str_eq(run(form, "").out, "1\n");
}
