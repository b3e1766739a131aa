/* However a program reaches CUDA, its call is seen, once. */
#include "../run.h"

Test(ways_in, every_way_to_link_the_runtime) {
    EACH(program, "static-12", "static-13", "not-pie", "shared-12", "shared-13") {
        struct run r = run("checked $T/%s bad_free", *program);
        ASSERT_AT(only_error(r), "call", "cudaFree");
        assert_points_at(only_error(r), "stack", "bad_free");
        cr_assert_str_eq(r.out, "1\n1\n1\n0\n");
        ASSERT_AT(r.summary, "coverage.layers.0", strstr(*program, "shared") ? "shared-runtime" : "static-runtime");
    }
}

Test(ways_in, every_route_to_a_function) {
    EACH(route, "by_dlsym", "by_proc_address", "by_entry_point", "runtime_by_dlsym") {
        json_t *error = only_error(run("checked $T/shared-13 %s", *route));
        ASSERT_AT(error, "call", strstr(*route, "runtime") ? "cudaFree" : "cuMemFree");
        assert_points_at(error, "stack", *route);
    }
    json_t *linked = only_error(run("checked $T/linked_driver"));
    ASSERT_AT(linked, "error.name", "CUDA_ERROR_INVALID_VALUE");
    assert_points_at(linked, "stack", "linked_free");
}

Test(ways_in, the_programs_own_question_for_the_device_is_checked) {
    ASSERT_HAS(run("CUDACHECK_TRACE=1 checked $T/shared-13 asks_for_the_device").err, " cuCtxGetDevice(");
}

Test(ways_in, two_majors_in_one_process_keep_their_signatures) {
    struct run r = run("KEEP=1 checked $T/plugin_host prefetch $T/plugin-12.so $T/plugin-13.so");
    ASSERT_AT(r.errors, "0.args", "{\"devPtr\":\"0x1234\",\"count\":8,\"dstDevice\":-1,\"stream\":\"0x0\"}");
    ASSERT_AT(r.errors, "1.args",
              "{\"devPtr\":\"0x1234\",\"count\":8,\"location.type\":\"cudaMemLocationTypeDevice\",\"location.id\":5,"
              "\"flags\":0,\"stream\":\"0x0\"}");
}

Test(ways_in, a_static_runtime_has_the_signatures_of_its_major) {
    ASSERT_AT(only_error(run("checked $T/static-12 prefetch")), "args.dstDevice", "-1");
    ASSERT_AT(only_error(run("checked $T/static-13 prefetch")), "args.flags", "0");
}

Test(ways_in, a_runtime_can_be_unloaded_and_come_back) {
    struct run r = run("checked $T/plugin_host bad_free $T/plugin-1{3,2,3,2}.so");
    ASSERT_STATUS(r, 0);
    ASSERT_TIMES(r.out, "1\n1\n1\n0\n", 4);
    ASSERT_AT(r.summary, "calls", "16");
    assert_points_at(only_error(r), "stack", "bad_free");
}

Test(ways_in, a_runtime_that_cannot_be_hooked_is_named_and_its_driver_calls_are_checked) {
    EACH(program, "stripped", "static-11", "shared-11") {
        struct run r = run("checked $T/%s bad_free", *program);
        ASSERT_AT(only_error(r), "call", "cuMemFree");
        ASSERT_AT(r.summary, "coverage.layers", "[\"driver\"]");
        ASSERT_HAS(at(r.summary, "coverage.unchecked"), "only the driver calls underneath");
    }
}

Test(ways_in, a_static_runtime_in_a_library_is_hooked_each_time_that_it_is_loaded) {
    struct run r = run("checked $T/plugin_host bad_kind $T/holds-1{3,2,3,2}.so");
    ASSERT_AT(only_error(r), "error.name", "cudaErrorInvalidMemcpyDirection");
    ASSERT_AT(r.summary, "calls", "4");
    ASSERT_AT(r.summary, "coverage.layers.0", "static-runtime");
}

Test(ways_in, what_is_not_safe_to_wrap_is_left_alone_and_named) {
    ASSERT_AT(run("checked $T/static-13 healthy").summary, "coverage.unchecked.0.what", "cudaPeekAtLastError");
    struct run r = run("checked $T/shared-13 future_function");
    cr_assert_str_eq(r.out, "1\n");
    ASSERT_AT(r.summary, "coverage.unchecked.0.what", "cuFutureFunction");
}

Test(ways_in, another_preload_still_works_before_or_after_ours) {
    struct run after = run("LD_PRELOAD=$LIBRARY:$T/other_preload.so $T/shared-13 bad_free");
    ASSERT_TIMES(after.out, "the other preload saw", 1);
    ASSERT_TIMES(after.err, "error: cudaFree failed", 1);
    struct run before = run("LD_PRELOAD=$T/other_preload.so:$LIBRARY $T/shared-13 bad_free");
    cr_assert_str_eq(before.out, after.out);
    ASSERT_TIMES(before.err, "cudacheck: error:", 1);
}

Test(ways_in, a_library_keeps_its_variables_that_are_named_as_our_exports) {
    assert_points_at(only_error(run("checked $T/plugin_host any $T/keeps_pointers.so")), "stack", "kept_pointer");
    cr_assert_str_eq(run("CUDACHECK_DISABLE=1 checked $T/plugin_host any $T/keeps_pointers.so").out, "1\n");
}

Test(ways_in, a_program_with_address_sanitizer_runs, .disabled = UNDER_TSAN) {
    const char *command = "ASAN_OPTIONS=detect_leaks=0 %s setarch -R $T/with-asan bad_free";
    if (run(command, "").status != 0) cr_skip_test("AddressSanitizer does not run here");
    assert_points_at(only_error(run(command, "checked")), "stack", "bad_free");
    ASSERT_STATUS(run(command, "cudacheck"), 66);
}

Test(ways_in, a_process_without_cuda_sees_none_and_leaves_nothing) {
    const char *command = "CUDACHECK_VERBOSE=1 CUDACHECK_LOG=log CUDACHECK_SYNC=bad checked $T/%s; ls";
    struct run r = run(command, "looks_for_cuda");
    cr_assert_str_eq(r.out, run("$T/looks_for_cuda").out);
    ASSERT_HAS(r.out, "cuInit: found 0");
    ASSERT_HAS(r.out, "puts: found 1");
    ASSERT_SILENT(r);
    ASSERT_HAS(run(command, "static-13 healthy").out, "log\nreport.jsonl\n");
}

Test(ways_in, checking_goes_on_after_a_jump_out_of_a_call, .disabled = UNDER_TSAN) {
    assert_points_at(only_error(run("checked $T/static-13 jumps_out_of_a_call")), "stack", "jumps_out_of_a_call");
}

#ifdef __aarch64__
#define SPAWN_VERSIONS "@@GLIBC_2.17"
#else
#define SPAWN_VERSIONS "{@@GLIBC_2.15,@GLIBC_2.2.5}"
#endif

Test(ways_in, exports_are_exactly_the_table_and_a_few_others, .disabled = SANITIZED) {
    struct run r =
        run("diff <(nm -D --defined-only $LIBRARY | awk '$2 ~ /[B-Z]/ { print $3 }' | sort) "
            "<({ printf '%%s\\n' dlsym dlclose dladdr{,1} _exit _Exit quick_exit sigaction signal __sysv_signal "
            "{,f}close dup{2,3} freopen{,64} libcudacheck_{pool_{zone,allocated,freed},wait_after_test} "
            "__asan_default_options __gmon_start__ {set,unset,put}env exec{v,ve,vp,vpe,l,le,lp} fexecve syscall system "
            "popen wordexp posix_spawn{,p}" SPAWN_VERSIONS
            " {execveat,closefrom,close_range}@GLIBC_2.34 "
            "pidfd_spawn{,p}@GLIBC_2.39; awk "
            "-F'[(,] *' "
            "'/^FUNCTION/ { print $2 ($4 ? \"@libcudart.so.\" $4 : \"\") }' $ROOT/shim/api/functions.def; } | sort)");
    cr_assert_eq(r.status, 0, "%s%s", r.out, r.err);
}

Test(ways_in, the_table_has_every_function_of_the_installed_runtime_that_returns_a_code) {
    struct run r =
        run("exports() { nm -D --defined-only \"$1\" | awk '$3 ~ /^cuda/ { sub(/@@/, \"@\", $3); print $3 }' | sort; };"
            "comm -23 <(exports $CUDA_LIB/libcudart.so) <(exports $LIBRARY) | sed 's/@.*//'");
    cr_assert_str_eq(r.out, "cudaCreateChannelDesc\ncudaGetErrorName\ncudaGetErrorString\n", "%s", r.out);
}

Test(ways_in, the_library_needs_glibc_alone, .disabled = SANITIZED) {
    struct run r = run("ldd $LIBRARY | grep -Ev 'vdso|^\\s*\\(|ld-linux|lib(dl|pthread)\\.so' | awk '{ print $1 }'");
    cr_assert_str_eq(r.out, "libc.so.6\n");
}
