/* One build of the library against each real runtime that $RUNTIMES names, without a driver. */
#include "../run.h"

#define NO_DRIVER "export LD_LIBRARY_PATH=$T/no-driver; R=$T/real/%s; "

static bool has_names_in_its_code(const char *version) {
    return run("strings $T/real/%s/stripped | grep -qx __cudaInitModule", version).status == 0;
}

Test(runtimes, each_is_hooked_however_it_is_linked) {
    EACH_IN(version, "RUNTIMES") {
        EACH(command, "$R/shared", "$R/static", "$R/starts-with-static", "$T/plugin_host any $R/shared.so",
             "$T/plugin_host any $R/static.so $R/static.so") {
            struct run r = run(NO_DRIVER "checked %s", version, *command);
            ASSERT_AT(only_error(r), "call", "cudaMemcpy");
            ASSERT_AT(only_error(r), "args.count", "1");
            assert_points_at(only_error(r), "stack", "real_runtime");
            ASSERT_AT(r.summary, "coverage.unchecked", "[]");
            cr_assert_str_eq(r.out, run(NO_DRIVER "%s", version, *command).out);
        }
    }
}

Test(runtimes, from_12_9_on_a_stripped_one_is_hooked_and_before_that_nothing_passes) {
    EACH_IN(version, "RUNTIMES") {
        bool is_new =
            strcmp(version, "toolkit") == 0 ? has_names_in_its_code(version) : strverscmp(version, "12.9") >= 0;
        EACH(command, "$R/stripped", "$T/plugin_host any $R/stripped.so") {
            struct run r = run(NO_DRIVER "cudacheck --report=report.jsonl %s", version, *command);
            ASSERT_STATUS(r, is_new ? 66 : 67);
            cr_assert_str_eq(r.out, run(NO_DRIVER "%s", version, *command).out);
            if (!is_new) continue;
            ASSERT_AT(only_error(r), "call", "cudaMemcpy");
            ASSERT_AT(r.summary, "coverage", "{\"layers\":[\"static-runtime\"],\"filled\":[],\"unchecked\":[]}");
        }
    }
}

Test(runtimes, all_of_them_work_in_one_process) {
    size_t count = 0;
    EACH_IN(version, "RUNTIMES") count++;
    struct run r =
        run("LD_LIBRARY_PATH=$T/no-driver KEEP=1 checked $T/plugin_host any "
            "$(printf \"$T/real/%%s/shared.so\n\" $RUNTIMES) $(printf \"$T/real/%%s/static.so\n\" $RUNTIMES)");
    ASSERT_TIMES(r.out, "35 35\n", (int)(2 * count));
    json_t *times = json_object_get(json_object_get(r.summary, "counts"), at(only_error(r), "id"));
    cr_assert_eq(json_integer_value(times), 2 * count, "%s", r.err);
}

Test(runtimes, every_function_of_the_static_runtime_is_redirected) {
    ASSERT_AT(run("LD_LIBRARY_PATH=$T/no-driver checked $T/launches-plain malloc").summary, "coverage",
              "{\"layers\":[\"static-runtime\"],\"filled\":[],\"unchecked\":[]}");
}
