/* The loader tells a program the same with the library as without it. */
#include "../run.h"

/* `build SOURCE FLAGS...` makes three forms of one file: a program, a library that a program links, and a plug-in. */
#define BUILD                                                                                                   \
    "P=$ROOT/tests/e2e/programs; export LD_LIBRARY_PATH=.:$T/fake\n"                                            \
    "CUDA=\"-Wl,--no-as-needed $T/fake/libcuda.so.1 $T/fake/libcudart.so.13\"\n"                                \
    "echo 'int scenario_run(char *); int main(int n, char **v) { scenario_run(v[1]); return 0; }' >main.c\n"    \
    "c() { gcc -D_GNU_SOURCE -g -pthread -Wl,-rpath-link,$LD_LIBRARY_PATH \"$@\" -ldl; }\n"                     \
    "library() { c -fPIC -shared $P/loader_$1.c \"${@:2}\" -o libcase.so && c main.c libcase.so -o linked; }\n" \
    "program() { c main.c $P/loader_$1.c \"${@:2}\" -o program; }\n"                                            \
    "both() { \"$@\" >native; checked \"$@\" >ours; cmp native ours >&2 && cat ours; }\n"

#define PLUGIN "$T/plugin_host any ./libcase.so"
#define WAYS_TO_LINK "", "-Wl,-z,now", "-O2 -fno-plt", "-Wl,--hash-style=sysv"

Test(loader, variables_and_weak_references_are_as_without_us) {
    EACH(flags, WAYS_TO_LINK) {
        struct run r = run(
            BUILD "library names %s; both ./linked any; CUDACHECK_DISABLE=1 both ./linked any; both " PLUGIN, *flags);
        ASSERT_TIMES(r.out, "11111 11111\n", 3);
    }
    cr_assert_str_eq(run(BUILD "program names; both ./program any").out, "11111 11111\n");
}

Test(loader, so_they_are_after_the_constructors_of_a_library_without_start_up_code) {
    ASSERT_TIMES(run(BUILD "library names -nostartfiles; checked ./linked any; checked " PLUGIN).out, " 11111\n", 2);
}

Test(loader, and_in_a_library_that_starts_before_the_c_library) {
    struct run r = run(BUILD
                       "c -fPIC -shared -nodefaultlibs $P/loader_names.c -o libcase.so;"
                       "echo 'int scenario_run(void); int run(void) { return scenario_run(); }' >run.c;"
                       "c -fPIC -shared run.c libcase.so -o run.so; c main.c -Dscenario_run=run run.so; both ./a.out;"
                       "c main.c -Dscenario_run=run run.so $CUDA; both ./a.out");
    cr_assert_str_eq(r.out, "11111 11111\n0 0\n", "%s%s", r.out, r.err);
    assert_points_at(only_error(r), "stack", "weak_free");
}

Test(loader, a_weak_reference_to_what_is_there_is_checked) {
    EACH(command, "./linked any", PLUGIN) {
        struct run r = run(BUILD "library names $CUDA; both %s", *command);
        cr_assert_str_eq(r.out, "11000 11000\n", "%s", r.err);
        assert_points_at(only_error(r), "stack", "weak_free");
    }
}

Test(loader, a_weak_reference_sees_the_global_scope_but_no_other_plugins) {
    const char *host = BUILD
        "library names; echo '#include <dlfcn.h>\nint main(void) { dlopen(\"libcuda.so.1\", RTLD_NOW | %s);"
        "((int (*)(void))dlsym(dlopen(\"libcase.so\", RTLD_NOW), \"scenario_run\"))(); }' >host.c; c host.c; both "
        "./a.out";
    cr_assert_str_eq(run(host, "RTLD_LOCAL").out, "11111 11111\n");
    struct run global = run(host, "RTLD_GLOBAL");
    cr_assert_str_eq(global.out, "1 1\n");
    assert_points_at(only_error(global), "stack", "weak_free");
}

Test(loader, a_library_finds_what_came_with_the_plugin_that_needs_it) {
    struct run r =
        run(BUILD
            "library names; c -shared -x c /dev/null -x none -Wl,--no-as-needed libcase.so $CUDA -o outer.so;"
            "both $T/plugin_host any ./outer.so");
    cr_assert_str_eq(r.out, "11000 11000\n", "%s", r.err);
}

Test(loader, a_program_shares_a_librarys_variable) {
    EACH(flags, "", "-fno-pic -no-pie") {
        struct run r = run(BUILD
                           "library names; echo 'extern long cuDeviceGet; int scenario_run(void);"
                           "int main(void) { scenario_run(); return cuDeviceGet; }' >shares.c;"
                           "c %s shares.c libcase.so; checked ./a.out",
                           *flags);
        ASSERT_STATUS(r, 8);
        ASSERT_SILENT(r);
    }
}

Test(loader, a_program_that_is_built_for_gprof_too) {
    struct run r = run(BUILD "library names; c -pg -rdynamic $P/plugin_host.c; checked ./a.out any ./libcase.so");
    ASSERT_HAS(r.out, " 11111\n");
}

Test(loader, a_pending_dlerror_is_kept_and_the_call_is_checked) {
    EACH(flags, WAYS_TO_LINK) {
        struct run r = run(BUILD
                           "library cases $CUDA %s; both ./linked dlerror; export CONSTRUCTOR=dlerror;"
                           "both ./linked any; both " PLUGIN,
                           *flags);
        ASSERT_TIMES(r.out, "libabsent.so", 3);
        cr_assert_eq(json_array_size(r.errors), 3);
        assert_points_at(json_array_get(r.errors, 2), "stack", "loader_free");
    }
    struct run r = run(BUILD "program cases $CUDA -fno-pic -no-pie; both ./program dlerror");
    ASSERT_HAS(r.out, "libabsent.so");
    assert_points_at(only_error(r), "stack", "loader_free");
}

Test(loader, a_function_can_be_loaded_after_its_caller) {
    struct run r = run(BUILD
                       "echo 'int cuMemFree_v2(void *); int run(void) { return cuMemFree_v2(run); }' >run.c;"
                       "c -shared -fPIC -Wl,-z,lazy run.c -o run.so; echo '#include <dlfcn.h>\n"
                       "int main(void) { int (*run)(void) = dlsym(dlopen(\"run.so\", RTLD_LAZY), \"run\");"
                       "dlopen(\"libcuda.so.1\", RTLD_NOW | RTLD_GLOBAL); dlopen(\"absent\", RTLD_NOW);"
                       "run(); return !dlerror(); }' >host.c; c host.c; checked ./a.out");
    ASSERT_STATUS(r, 0);
    ASSERT_AT(only_error(r), "stack.0.function", "run");
}

Test(loader, a_first_call_needs_no_lock_of_the_loaders) {
    EACH(when, "CONSTRUCTOR=worker", "DESTRUCTOR=worker",
         __GLIBC_PREREQ(2, 35) && !SANITIZED ? "CONSTRUCTOR=callback" : NULL) {
        struct run r = run(BUILD "library cases $CUDA; %s both " PLUGIN, *when);
        cr_assert_str_eq(r.out, "ended\n", "%s: %s", *when, r.err);
        ASSERT_AT(only_error(r), "call", "cuMemFree");
    }
}

Test(loader, the_same_holds_while_the_stub_driver_is_explained) {
    if (run("test -f $CUDA_LIB/stubs/libcuda.so").status != 0) cr_skip_test("this toolkit has no stub driver");
    struct run r = run(BUILD
                       "library cases $CUDA; ln -s $CUDA_LIB/stubs/libcuda.so libcuda.so.1;"
                       "CONSTRUCTOR=worker both " PLUGIN "; both ./linked dlerror");
    ASSERT_HAS(r.out, "ended\nlibabsent.so");
    ASSERT_AT(r.errors, "0.cause", "no-driver");
}

Test(loader, dladdr_names_the_real_function, .disabled = SANITIZED) {
    EACH(flags, WAYS_TO_LINK) {
        struct run r =
            run(BUILD "library cases $CUDA %s; both ./linked dladdr; both $T/plugin_host dladdr ./libcase.so", *flags);
        ASSERT_TIMES(r.out, "libcuda.so.1 cuInit 1\n", 2);
        ASSERT_TIMES(r.out, "libcudart.so.13 cudaFree 1\n", 2);
    }
    ASSERT_HAS(run(BUILD "program cases $CUDA -fno-pic -no-pie; both ./program dladdr").out, "cuMemAlloc_v2 1\n");
}

Test(loader, of_two_copies_the_global_one_is_called_unless_the_plugin_binds_deeply) {
    const char *host = BUILD
        "for n in 1 2; do echo \"int cuInit(void) { return $n; }\" | c -shared -fPIC -x c - -x none -o lib$n.so; done;"
        "echo 'int cuInit(void); int run(void) { return cuInit(); }' | c -shared -fPIC -x c - -x none lib2.so -o "
        "run.so;"
        "echo '#include <dlfcn.h>\nint main(void) { dlopen(\"lib1.so\", RTLD_NOW | RTLD_GLOBAL);"
        "int (*run)(void) = dlsym(dlopen(\"run.so\", %s), \"run\"); dlopen(\"absent\", RTLD_NOW);"
        "int code = run(); return code + 10 * !dlerror(); }' >host.c; c host.c; checked ./a.out";
    ASSERT_STATUS(run(host, "RTLD_LAZY"), 1);
    ASSERT_STATUS(run(host, "RTLD_NOW"), 1);
    if (!SANITIZED) ASSERT_STATUS(run(host, "RTLD_LAZY | RTLD_DEEPBIND"), 2);
}
