/* Each kind of debug information gives the same frames as the plain one, or the reason why it cannot. */
#include "../run.h"

/* Another unit comes first, so that no offset is 0. */
#define BUILD                                                                                                 \
    "echo 'int other(int n) { return n ? other(n - 1) + 1 : 0; }' >other.c\n"                                 \
    "build() { ${CC:-gcc} -g -O2 -ffunction-sections \"$@\" -c other.c $ROOT/tests/e2e/programs/inlines.c &&" \
    " gcc other.o inlines.o $T/fake/libcuda.so.1 -o app; }\n"                                                 \
    "compress() { for file in \"${@:2}\"; do objcopy --compress-debug-sections=$1 $file; done; }\n"           \
    "separate() { objcopy --only-keep-debug app app.debug && compress $1 app.debug &&"                        \
    " objcopy --strip-all --add-gnu-debuglink=app.debug app; }\n"

#define RUN " && checked ./app"

static void assert_has_all_frames(const char *command) {
    struct run r = run(BUILD "%s" RUN, command);
    json_t *error = only_error(r);
    const char *const expected[][2] = {{"stack.0.function", "inner"}, {"stack.1.function", "middle"},
                                       {"stack.2.function", "main"},  {"stack.0.line", "7"},
                                       {"stack.1.line", "12"},        {"stack.2.line", "17"}};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        cr_assert_str_eq(at(error, expected[i][0]), expected[i][1], "%s:\n%s", command, r.err);
    assert_points_at(error, "stack", "inlined_free");
    ASSERT_AT(error, "stack.2.file", at(error, "stack.0.file"));
    ASSERT_TIMES(r.err, "line numbers", 0);
}

static void need(const char *command) {
    if (run(BUILD "%s", command).status != 0) cr_skip_test("this does not work here: %s", command);
}

Test(debug_info, compressed) {
    assert_has_all_frames("build && compress zlib app");
    need("build && compress zstd app");
    EACH(command, "build && compress zstd app", "build -gdwarf-4 && compress zstd app",
         "build -gdwarf-2 && compress zstd app", "build -flto && compress zstd app",
         "build -gsplit-dwarf && compress zstd app *.dwo") {
        assert_has_all_frames(*command);
    }
}

Test(debug_info, in_the_64_bit_format) {
    need("build -gdwarf64");
    EACH(command, "build -gdwarf64", "build -gdwarf64 -gdwarf-4", "build -gdwarf64 -gno-as-loc-support",
         "build -gdwarf64 && compress zlib app", "build -gdwarf64 -gsplit-dwarf") {
        assert_has_all_frames(*command);
    }
}

Test(debug_info, split) {
    EACH(command, "build -gsplit-dwarf", "build -gsplit-dwarf -gdwarf-4",
         "build -gsplit-dwarf && compress zlib app *.dwo",
         "mkdir old && cd old && cp ../other.c . && build -gsplit-dwarf && mv * .. && cd ..") {
        assert_has_all_frames(*command);
    }
}

Test(debug_info, in_a_package) {
    need("command -v dwp");
    assert_has_all_frames("build -gsplit-dwarf -gdwarf-4 && dwp *.dwo -o app.dwp && rm *.dwo");
}

Test(debug_info, from_clang) {
    need("command -v clang && command -v llvm-dwp");
    EACH(command, "CC=clang build", "CC=clang build -gdwarf64", "CC=clang build -gsplit-dwarf",
         "CC=clang build -gsplit-dwarf=single",
         "CC=clang build -gsplit-dwarf && llvm-dwp other.dwo inlines.dwo -o app.dwp && rm *.dwo") {
        assert_has_all_frames(*command);
    }
}

Test(debug_info, in_a_separate_file) {
    assert_has_all_frames("build -gsplit-dwarf && separate zlib");
    need("build && compress zstd app");
    assert_has_all_frames("build && separate zstd");
    assert_has_all_frames("build && separate zstd && mkdir .debug && mv app.debug .debug");
}

Test(debug_info, the_hint_names_the_cause) {
    const char *const cases[][2] = {
        {"build -g0", "for line numbers, compile with -g"},
        {"build && separate zlib && rm app.debug", "/app.debug is missing"},
        {"build && separate zlib && echo >>app.debug", "/app.debug is from another build"},
        {"build && compress zlib app && at=$(objdump -h app | awk '$2 == \".debug_info\" { print $6 }') &&"
         "printf '\\11' | dd of=app bs=1 seek=$((0x$at)) conv=notrunc",
         "is compressed by neither zlib nor zstd"},
        {"mkdir include && cp $ROOT/tests/e2e/programs/inlines.c include && gcc -g -gsplit-dwarf -c include/inlines.c "
         "&&"
         "gcc inlines.o $T/fake/libcuda.so.1 -o app && rm *.dwo",
         "/inlines.dwo is missing"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r = run(BUILD "%s" RUN, cases[i][0]);
        ASSERT_AT(only_error(r), "stack.0.line", "none");
        ASSERT_HAS(r.err, cases[i][1]);
        ASSERT_TIMES(r.err, "compile with -g", i == 0);
    }
}

Test(debug_info, without_its_dwo_a_split_unit_still_has_the_innermost_line) {
    EACH(loss, "rm inlines.dwo", "cp other.dwo inlines.dwo", "truncate -s 300 inlines.dwo") {
        assert_points_at(only_error(run(BUILD "build -gsplit-dwarf && %s" RUN, *loss)), "stack", "inlined_free");
    }
}

Test(debug_info, nvccs_launch_stubs_are_trimmed_from_a_split_unit) {
    struct run r =
        run("\"$($ROOT/scripts/toolkit.sh nvcc)\" -g -O2 -Xcompiler -gsplit-dwarf -c "
            "$ROOT/tests/e2e/programs/launches.cu &&"
            "g++ launches.o $T/fake/libcudart.so.13 -o app && checked ./app generic");
    assert_points_at(only_error(r), "stack", "generic");
    ASSERT_AT(only_error(r), "kernel", "void outer::generic<float>(float*)");
}
