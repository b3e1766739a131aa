/* Why a call failed. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "../run.h"

static json_t *error_at_line(struct run r, long line) {
    size_t i;
    json_t *error;
    json_array_foreach(r.errors, i, error) {
        if (strtol(at(error, "stack.0.line"), NULL, 10) == line) return error;
    }
    cr_assert_fail("no finding from line %ld:\n%s", line, r.err);
    return NULL;
}

static void assert_as_commented(const char *program, const char *file, const char *scenarios) {
    struct run r = run("for name in %s; do checked $T/%s ${name}_causes || exit; done", scenarios, program);
    ASSERT_STATUS(r, 0);
    char *comments = run("grep -n '^ *// says' $ROOT/tests/e2e/programs/%s", file).out;
    cr_assert_eq(json_array_size(r.errors), occurrences(comments, "\n"), "%s", r.err);
    for (char *comment; (comment = strsep(&comments, "\n")) && *comment;) {
        char cause[48], words[200], glob[256], said[2048];
        cr_assert_eq(sscanf(strstr(comment, "says"), "says %47[^:]: %199[^\n]", cause, words), 2);
        /* A sanitizer has a heap of its own, and qemu does not name it. */
        if ((SANITIZED || EMULATED) && strstr(words, "on the heap")) continue;
        json_t *error = error_at_line(r, strtol(comment, NULL, 10) + 1);
        const char *space = strchr(cause, ' ');
        snprintf(glob, sizeof glob, "*%s*", words);
        snprintf(said, sizeof said, "%s %s", at(error, "message"), at(error, "hint"));
        cr_expect_str_eq(at(error, "cause"), space ? space + 1 : cause, "%s\ngot %s: %s", comment, at(error, "cause"),
                         said);
        cr_expect_eq(fnmatch(glob, said, 0), 0, "%s\ngot %s", comment, said);
        cr_expect_str_eq(at(error, "likelihood"), space ? "likely" : "none", "%s\ngot %s", comment, said);
    }
}

Test(causes, each_failure_gets_what_its_comment_says) {
    EACH(program, "static-13", "shared-12")
    assert_as_commented(*program, "scenario_causes.c", "copy free allocation launch state");
}

Test(causes, of_events_streams_and_handles) {
    assert_as_commented("static-13", "scenario_causes_streams.c", "event stream handle");
}

Test(causes, of_other_kinds_of_memory) {
    assert_as_commented("static-13", "scenario_causes_memory.c", "host virtual pool");
}

Test(causes, of_arrays_and_textures) { assert_as_commented("shared-12", "scenario_causes_arrays.c", "array texture"); }

Test(causes, of_graphs_kernels_and_modules) {
    assert_as_commented("static-13", "scenario_causes_code.c", "graph kernel module");
}

Test(causes, a_refused_update_is_a_note_with_its_reason) {
    ASSERT_SILENT(run("checked $T/static-13 update_is_refused"));
    ASSERT_HAS(run("CUDACHECK_VERBOSE=1 checked $T/static-13 update_is_refused").err,
               "a node has another type than before, at the kernel node added at add_kernel");
}

Test(causes, a_graph_that_was_captured_into_is_not_looked_at) {
    ASSERT_AT(only_error(run("checked $T/static-13 captures_into_a_graph")), "cause", "wrong-node");
    ASSERT_AT(only_error(run("CAPTURES=1 checked $T/static-13 captures_into_a_graph")), "cause", "none");
}

Test(causes, a_handle_that_cuda_lends_is_not_taken_for_one_that_had_its_address) {
    static const char *const rows[][2] = {{"none", NULL},        {"capture", "0.cause"},
                                          {"child", "0.cause"},  {"conditional", "0.cause"},
                                          {"kernel", "1.cause"}, {"function", "2.cause"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct run r = run("LENDER=%s checked $T/static-13 lends_a_handle", rows[i][0]);
        cr_assert_eq(json_array_size(r.errors), 3, "%s", r.err);
        if (rows[i][1]) ASSERT_AT(r.errors, rows[i][1], "none");
        if (!rows[i][1]) cr_assert_eq(occurrences(r.err, "destroyed-handle]"), 3, "%s", r.err);
    }
}

Test(causes, a_handle_comes_with_both_ends_of_its_life) {
    json_t *error = json_array_get(run("checked $T/static-13 handle_causes").errors, 0);
    ASSERT_AT(error, "related.0.role", "created");
    assert_points_at(error, "related.0.stack", "event_with");
    ASSERT_AT(error, "related.1.role", "destroyed");
    assert_points_at(error, "related.1.stack", "destroys_event");
}

Test(causes, nothing_is_said_of_a_handle_that_newer_ones_have_pushed_out) {
    struct run r = run("checked $T/static-13 outlives_the_table_of_handles");
    cr_assert_eq(json_array_size(r.errors), 2);
    ASSERT_AT(r.errors, "0.cause", "none");
    ASSERT_AT(r.errors, "1.cause", "no-timing");
}

Test(causes, a_fault_is_put_down_to_missing_shared_memory_only_where_the_kernel_uses_some) {
    json_t *error = only_error(run("KERNEL=is_dynamic checked $T/static-13 overruns_shared_memory"));
    ASSERT_AT(error, "cause", "shared-memory");
    ASSERT_AT(error, "likelihood", "likely");
    ASSERT_HAS(at(error, "message"), "array tile, but its launch gives it 0 bytes");
    EACH(variables, "KERNEL=is_static", "KERNEL=is_dynamic BYTES=4") {
        ASSERT_AT(only_error(run("%s checked $T/static-13 overruns_shared_memory", *variables)), "cause", "none");
    }
}

Test(causes, the_first_three_lines_say_what_where_why_and_how_to_fix_it) {
    struct run r = run("cd $ROOT; LD_PRELOAD=$LIBRARY $T/samples/wrong_direction 2>&1 >/dev/null | head -3");
    cr_assert_str_eq(
        r.out,
        "cudacheck: error: cudaMemcpy failed: cudaErrorInvalidValue (1), invalid argument [wrong-direction]\n"
        "  at main (samples/wrong_direction.cu:8): dst is on the device and src is host memory, but kind is "
        "cudaMemcpyDeviceToHost\n"
        "  hint: pass cudaMemcpyHostToDevice or cudaMemcpyDefault; if the direction is right, swap dst and src\n",
        "%s", r.out);
}

Test(causes, explaining_needs_little_of_the_threads_stack_and_is_no_cancellation_point) {
    struct run r = run("checked $T/static-13 fails_on_a_small_stack");
    cr_assert_str_eq(r.out, "1\n");
    ASSERT_AT(only_error(r), "cause", "out-of-range");
}

Test(causes, pointers_are_described_with_both_ends_of_their_story) {
    struct run r = run("checked $T/static-13 free_causes");
    json_t *error = json_array_get(r.errors, 1);
    json_object_del(json_array_get(json_object_get(error, "pointers"), 0), "address");
    json_object_del(json_array_get(json_object_get(error, "pointers"), 0), "text");
    ASSERT_AT(error, "pointers",
              "[{\"name\":\"devPtr\",\"memory\":\"device\",\"size\":100,\"offset\":8,\"gpu\":0,\"freed\":true}]");
    ASSERT_AT(error, "related.0.role", "allocated");
    ASSERT_AT(error, "related.0.pointer", "devPtr");
    assert_points_at(error, "related.0.stack", "new_block");
    ASSERT_AT(error, "related.1.role", "freed");
    ASSERT_AT(error, "related.1.stack.0.function", "free_causes");
    ASSERT_HAS(
        r.err,
        "  devPtr: 8 bytes into a freed allocation of 100 bytes of device memory on GPU 0\n    allocated at new_block");
}

Test(causes, out_of_memory_ranks_the_places_that_hold_it) {
    json_t *error = only_error(run("checked $T/static-13 fills_the_gpu"));
    ASSERT_HAS(at(error, "hint"), "holds 800000 bytes in 11 allocations, the most from fills_the_gpu");
    assert_points_at(error, "related.0.stack", "holds_most");
    ASSERT_AT(error, "related.0.bytes", "500000");
    ASSERT_AT(error, "related.1.bytes", "300000");
    ASSERT_AT(error, "related.2", "none");
}

Test(causes, captures_and_forks_point_to_where_they_began) {
    struct run r = run("checked $T/static-13 state_causes");
    ASSERT_AT(r.errors, "0.related.0.role", "capture-began");
    ASSERT_AT(r.errors, "2.related.1.role", "capture-began");
    ASSERT_AT(r.errors, "3.related.0.stack", at(r.errors, "0.related.0.stack"));
    ASSERT_AT(r.errors, "3.related.1", "none");
    ASSERT_AT(json_array_get(r.errors, json_array_size(r.errors) - 1), "related.0.role", "initialized");
}

Test(causes, a_driver_that_was_never_started_is_not_taken_for_a_fork) {
    json_t *error =
        only_error(run("checked python3 -c 'import ctypes; ctypes.CDLL(\"libcuda.so.1\").cuCtxSynchronize()'"));
    ASSERT_AT(error, "error.code", "3");
    ASSERT_AT(error, "cause", "no-context");
}

Test(causes, a_missing_or_old_driver_is_named_with_both_versions) {
    EACH(build, "debug", "shared") {
        json_t *missing = only_error(run("LD_LIBRARY_PATH=$T/no-driver checked $T/launches-%s malloc", *build));
        ASSERT_AT(missing, "cause", "no-driver");
        cr_assert_eq(fnmatch("*built with CUDA 1[0-9].[0-9]*no NVIDIA driver*too short", at(missing, "message"), 0), 0);
        json_t *old = only_error(run("FAKE_VERSION=11040 checked $T/launches-%s malloc", *build));
        ASSERT_AT(old, "cause", "no-driver");
        ASSERT_HAS(at(old, "message"), "the driver supports CUDA up to 11.4, but the program was built with CUDA 1");
    }
}

Test(causes, the_stub_driver_is_reported) {
    if (run("test -f $CUDA_LIB/stubs/libcuda.so").status != 0) cr_skip_test("this toolkit has no stub driver");
    const char *with_stub = "ln -s $CUDA_LIB/stubs/libcuda.so libcuda.so.1; LD_LIBRARY_PATH=. checked $T/";
    ASSERT_AT(only_error(run("%slaunches-debug malloc", with_stub)), "error.name", "cudaErrorStubLibrary");
    json_t *direct = only_error(run("%slinked_driver", with_stub));
    ASSERT_AT(direct, "error", "{\"code\":34,\"name\":\"CUDA_ERROR_STUB_LIBRARY\",\"text\":\"stub library\"}");
    ASSERT_AT(direct, "cause", "no-driver");
    ASSERT_HAS(at(direct, "message"), "libcuda.so.1 is the toolkit's stub");
    assert_points_at(direct, "stack", "linked_init");
}

Test(causes, samples_are_caught_on_the_fake) {
    EACH(sample, "wrong_direction", "block_too_large") {
        assert_points_at(only_error(run("checked $T/samples/%s", *sample)), "stack", "mistake");
    }
    struct run fixed = run("checked $T/samples/wrong_direction_fixed");
    cr_assert_str_eq(fixed.out, "4\n");
    ASSERT_SILENT(fixed);
}
