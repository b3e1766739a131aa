/* $T/extended is the product with two more folders and two more rows, from tests/e2e/programs, and no other change. */
#include "../run.h"

#define EXTENDED "LIBRARY=$T/extended/build/libcudacheck.so; PATH=$T/extended/build:$PATH; "
#define ONE_THREAD " $T/static-13 launches_one_thread"

Test(new_checks, a_folder_and_a_row_make_a_check) {
    EACH(others, "", "CUDACHECK_SYNC=1 CUDACHECK_KERNEL_TIMEOUT=60") {
        struct run r = run(EXTENDED "%s CUDACHECK_CHECKS=redzones,one_thread checked" ONE_THREAD, *others);
        json_t *warning = only_warning(r);
        ASSERT_AT(warning, "kind", "one-thread");
        assert_points_at(warning, "stack", "launches_one_thread");
        ASSERT_AT(json_object_get(r.summary, "counts"), at(warning, "id"), "3");
    }
    ASSERT_SILENT(run(EXTENDED "CUDACHECK_CHECKS=standard checked" ONE_THREAD));
}

Test(new_checks, the_wrapper_knows_the_row) {
    ASSERT_HAS(run(EXTENDED "cudacheck --help").out, "launches of one thread");
    ASSERT_HAS(run(EXTENDED "cudacheck --checks=typo true").err,
               "nancheck, streamcheck, one_thread, log_ops, standard and all");
    struct run r =
        run(EXTENDED "cudacheck --checks=one_thread --strict-warnings --sarif=s" ONE_THREAD "; echo $?; cat s");
    ASSERT_HAS(r.out, "66\n");
    ASSERT_HAS(r.out, "A kernel was launched with one thread");
    ASSERT_STATUS(
        run(EXTENDED
            "echo kind=one-thread >s; cudacheck --checks=one_thread --strict-warnings --suppress=s" ONE_THREAD),
        0);
}

Test(new_checks, a_built_in_check_is_no_value_of_checks) {
    ASSERT_STATUS(run("cudacheck --checks=hang $T/static-13 healthy"), 125);
    ASSERT_STATUS(run("cudacheck --checks=leaks $T/static-13 healthy"), 0);
}

Test(new_checks, a_check_sees_operations_as_the_program_made_them_and_keeps_its_own_state) {
    EACH(others, "", ",standard", ",guards CUDACHECK_SYNC=1") {
        cr_assert_str_eq(run(EXTENDED "CUDACHECK_CHECKS=log_ops%s checked $T/static-13 each_operation", *others).out,
                         "load image text\n"
                         "allocate 64\n"
                         "allocate 32 async\n"
                         "memset 64\n"
                         "copy 48\n"
                         "launch harmless(), number 1\n"
                         "launch harmless(), number 1\n"
                         "launch other(), number 2\n"
                         "wait for the event\n"
                         "synchronize the event\n"
                         "query stream\n"
                         "synchronize context\n"
                         "free host, try 1: 1\n"
                         "free device, try 2: 0\n"
                         "free device, try 1: 0\n");
    }
}

#define STREAMS "CUDACHECK_CHECKS=log_ops checked $T/static-13 a_stream_for_each_launch"

Test(new_checks, a_check_hears_when_a_record_gets_another_stream) {
    ASSERT_TIMES(run(EXTENDED STREAMS).out, "launch harmless(), number 1\n", 100);
}

Test(new_checks, an_extension_that_was_not_reserved_is_refused) {
    ASSERT_HAS(run(EXTENDED "FORGETS=1 " STREAMS).err, "an extension that it had not reserved");
}
