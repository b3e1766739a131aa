/* One build of the library against each real runtime that $RUNTIMES names, without a driver. */
#include "../run.h"

#define NO_DRIVER "export LD_LIBRARY_PATH=$T/no-driver; R=$T/real/%s; "

static bool has_names_in_its_code(const char *version) {
    if (strcmp(version, "toolkit") != 0) return strverscmp(version, "12.9") >= 0;
    return run("strings $T/real/%s/stripped | grep -qx __cudaInitModule", version).status == 0;
}

Test(runtimes, each_is_hooked_however_it_is_linked) {
    EACH_IN(version, "RUNTIMES") {
        EACH(command, "$R/shared", "$R/static", "$R/starts-with-static", "$T/plugin_host any $R/shared.so",
             "$T/plugin_host any $R/static.so $R/static.so", "$T/plugin_host any $R/large.so") {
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
        bool is_new = has_names_in_its_code(version);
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

#define NO_CODES "cudaCreateChannelDesc\ncudaGetErrorName\ncudaGetErrorString\n"

/* Those that stay return no code, or do not load their names. */
Test(runtimes, no_public_function_keeps_its_first_instruction_with_symbols_or_without) {
    EACH_IN(version, "RUNTIMES") {
        EACH(program, "whole", has_names_in_its_code(version) ? "whole-stripped" : NULL) {
            struct run r =
                run(NO_DRIVER
                    "nm $R/whole | grep -i ' t cuda[a-z0-9_]*$' >names; $R/%s reads <names | sort >before\n"
                    "checked $R/%s reads <names | sort | comm -12 before - | cut -d' ' -f1; wc -l <before >&2",
                    version, *program, *program);
            cr_assert_gt(strtol(r.err, NULL, 10), 300, "%s", r.err);
            const char *kept = strstr(*program, "stripped") ? NO_CODES "cudaGetExportTable\n" : NO_CODES;
            cr_assert_str_eq(r.out, kept, "%s of %s:\n%s", *program, version, r.out);
        }
    }
}

Test(runtimes, large_structs_and_long_lists_of_arguments_are_read_from_their_places) {
    EACH_IN(version, "RUNTIMES") {
        const char *trace = run(NO_DRIVER "CUDACHECK_TRACE=1 checked $R/whole passes", version).err;
        ASSERT_HAS(trace,
                   "(pitchedDevPtr.ptr=0x1, pitchedDevPtr.pitch=2, pitchedDevPtr.xsize=3, pitchedDevPtr.ysize=4, "
                   "value=-5, extent.width=6, extent.height=7, extent.depth=8, stream=0x9)");
        ASSERT_HAS(trace, "(devPtr=0x1, handle={...}, flags=3)");
        ASSERT_HAS(trace, "spitch=5, width=6, height=7, kind=cudaMemcpyHostToDevice, stream=0x9)");
    }
}
