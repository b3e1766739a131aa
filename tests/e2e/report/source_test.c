/* The source line under a finding's place. */
#include "../run.h"

/* The program's debug information names app.c in the test's folder, which can then hold anything. */
#define BUILD                                                                                                        \
    "printf 'int cudaFree(long);\\nint main(void) {\\n\\tcudaFree(1);\\n}\\n' >app.c; touch -d '1 hour ago' app.c; " \
    "cc -g app.c $T/fake/libcudart.so.13 -o app; "

Test(source, is_shown_once_under_the_place_and_kept_in_the_report) {
    struct run r = run(BUILD "checked ./app; rm app.c; cudacheck report report.jsonl 2>&1");
    ASSERT_AT(only_error(r), "source", "cudaFree(1);");
    EACH(text, r.err, r.out) {
        ASSERT_HAS(strstr(*text, "app.c:3"), "\n      3 | cudaFree(1);\n");
        ASSERT_TIMES(*text, " | ", 1);
    }
}

Test(source, is_that_of_the_guilty_launch) {
    struct run r = run("checked $T/static-13 fault");
    ASSERT_HAS(at(only_error(r), "launches.0.source"), "// here: fault");
    ASSERT_HAS(strstr(r.err, "launched <<<"), " | SEE(LAUNCH(scatter");
    ASSERT_TIMES(r.err, " | ", 1);
}

Test(source, is_looked_for_where_the_compiler_ran) {
    struct run r = run(BUILD
                       "mkdir -p src away/src; mv app.c src; cc -g src/app.c $T/fake/libcudart.so.13 -o app; "
                       "cd away; seq 5 >src/app.c; checked ../app");
    ASSERT_HAS(r.err, "3 | cudaFree(1);");
}

Test(source, stays_text_whatever_it_holds) {
    struct run r = run(BUILD
                       "printf '\\xef\\xbb\\xbf\\r\\n\\r\\n  \\033[2J%%%%n\\xff<&\"\\r\\n' >app.c; touch -r app app.c; "
                       "checked cudacheck --junit=out.xml ./app; cat out.xml");
    ASSERT_HAS(r.err, "      3 | \\x1b[2J%n\\xff<&\"\n");
    ASSERT_HAS(r.out, "3 | \\x1b[2J%n\\xff&lt;&amp;&quot;\n");
}

Test(source, a_long_line_is_cut_between_characters) {
    struct run r = run(BUILD "{ printf '\\n\\nx'; printf '\u00e9%%.0s' $(seq 150); } >app.c; checked ./app");
    ASSERT_HAS(r.err, "\u00e9 ...\n");
}

Test(source, a_file_that_changed_after_the_build_is_in_doubt) {
    struct run r = run(BUILD "touch -d tomorrow app.c; cudacheck ./app");
    ASSERT_TIMES(r.err, "3 | cudaFree(1);\n        | (the file is newer than the binary", 2);
}

Test(source, is_left_out_where_it_cannot_be_read) {
    EACH(change, "rm app.c", ": >app.c", "echo short >app.c", "rm app.c; mkfifo app.c", "rm app.c; mkdir app.c") {
        struct run r = run(BUILD "%s; checked ./app", *change);
        ASSERT_AT(only_error(r), "source", "none");
        ASSERT_TIMES(r.err, " | ", 0);
    }
}
