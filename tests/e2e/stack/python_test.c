/* Python frames, with each interpreter that $PYTHONS names. */
#include "../run.h"

static struct run run_python(const char *python, const char *arguments) {
    return run(
        "cp -r $ROOT/tests/e2e/programs/{launches.py,site-packages} .; PYTHONPATH=$PWD/site-packages checked %s "
        "launches.py %s",
        python, arguments);
}

static void assert_python_line(json_t *holder, const char *frame, const char *mark) {
    char path[64];
    snprintf(path, sizeof path, "%s.line", frame);
    char comment[64];
    snprintf(comment, sizeof comment, "# here: %s\n", mark);
    ASSERT_HAS(run("sed -n '%sp' $ROOT/tests/e2e/programs/launches.py", at(holder, path)).out, comment);
}

Test(python, the_users_line_comes_first_and_the_framework_is_folded) {
    EACH_IN(python, "PYTHONS") {
        struct run r = run_python(python, "in_a_framework");
        json_t *error = only_error(r);
        ASSERT_AT(error, "certain", "true");
        ASSERT_AT(error, "launches.0.python.0.function", "launch");
        ASSERT_AT(error, "launches.0.python.0.framework", "true");
        assert_python_line(error, "launches.0.python.2", "forward");
        ASSERT_AT(error, "launches.0.python.6.function", "<module>");
        ASSERT_AT(error, "launches.0.python.7", "none");
        ASSERT_AT(error, "python.0.function", "synchronize");
        ASSERT_HAS(r.err, "on stream 0 at forward (launches.py:");
        ASSERT_HAS(r.err, " [2 frames of torch]\n");
        ASSERT_HAS(r.err, "by cuCtxSynchronize at in_a_framework (launches.py:");
        ASSERT_TIMES(r.err, "compile with -g", 0);
    }
}

Test(python, two_python_lines_are_two_findings) {
    EACH_IN(python, "PYTHONS") {
        struct run r = run_python(python, "two_lines");
        ASSERT_AT(r.summary, "errors", "2");
        assert_python_line(r.errors, "0.python.0", "two_lines");
        ASSERT_AT(r.errors, "1.id", at(r.errors, "0.id"));
    }
}

Test(python, a_finding_with_an_explanation_gives_its_place_once) {
    struct run r = run_python("python3", "explained");
    ASSERT_TIMES(r.err, "explained (launches.py:", 1);
    ASSERT_HAS(r.err, "work in parts\n     29 | torch.cuda.cuMemAlloc_v2(");
    ASSERT_HAS(r.err, ")\n  called from <module> (launches.py:");
}

Test(python, a_constructors_caller_is_the_next_frame) {
    EACH_IN(python, "PYTHONS")
    assert_python_line(only_error(run_python(python, "in_a_constructor")), "launches.0.python.3", "in_a_constructor");
}

Test(python, a_thread_has_its_own_frames) {
    EACH_IN(python, "PYTHONS") {
        json_t *error = only_error(run_python(python, "in_a_thread"));
        ASSERT_AT(error, "launches.0.python.2.function", "über_generator");
        assert_python_line(error, "launches.0.python.2", "in_a_thread");
    }
}

Test(python, frames_outlive_their_code) {
    EACH_IN(python, "PYTHONS") {
        json_t *error = only_error(run_python(python, "in_code_that_is_gone"));
        ASSERT_AT(error, "launches.0.python.2", "{\"function\":\"<module>\",\"file\":\"made_up.py\",\"line\":30}");
    }
}

Test(python, a_thread_without_frames_says_so) {
    EACH_IN(python, "PYTHONS") {
        struct run r = run_python(python, "without_frames $T/plugin-13.so");
        ASSERT_AT(only_error(r), "launches.0.python", "none");
        ASSERT_HAS(at(only_error(r), "launches.0.python_missing"), "no Python frames");
        ASSERT_HAS(r.err, "no Python frames");
    }
}

Test(python, the_launchers_of_torch_compile_are_not_the_users) {
    struct run r = run_python("python3", "in_compiled_code");
    ASSERT_HAS(r.err, "on stream 0 at in_compiled_code (launches.py:");
    ASSERT_AT(only_error(r), "launches.0.python.2.function", "launcher");
}

Test(python, all_that_runs_a_test_is_one_line) {
    struct run r = run_python("python3", "under_pytest");
    ASSERT_HAS(r.err, "at forward (launches.py:");
    ASSERT_HAS(r.err, " [6 frames of pytest]\n");
    ASSERT_TIMES(r.err, "xdist", 0);
    ASSERT_AT(only_error(r), "launches.0.python.4.file", "/v/site-packages/xdist/remote.py");
}
