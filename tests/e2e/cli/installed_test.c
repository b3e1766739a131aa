/* What make install leaves, and the completions among it. tests/install.sh tries the packages. */
#include "../run.h"

#define MAKE "make -sC $ROOT -o all BUILD=$BUILT LDCONFIG=true "

Test(installed, installs_and_uninstalls) {
    struct run r = run(MAKE
                       "install DESTDIR=\"$PWD/a b\" PREFIX=/opt; (cd a*/opt; find . -type f | sort)\n"
                       "'a b/opt/bin/cudacheck' $T/static-13 bad_copy; echo $?\n" MAKE
                       "uninstall DESTDIR=\"$PWD/a b\" PREFIX=/opt; find a* -type f");
    cr_assert_str_eq(r.out,
                     "./bin/cudacheck\n./include/cudacheck.h\n./lib/libcudacheck.so\n"
                     "./share/bash-completion/completions/cudacheck\n./share/man/man1/cudacheck.1\n"
                     "./share/zsh/site-functions/_cudacheck\n66\n",
                     "%s", r.out);
}

Test(installed, a_tilde_is_the_home_folder) {
    struct run r = run("export HOME=\"$PWD/my home\"; " MAKE
                       "install 'PREFIX=~/it'\\''s `here`' >/dev/null; "
                       "ls 'my home'/*/bin; ls -d \"$ROOT/~\"; " MAKE
                       "uninstall 'PREFIX=~/it'\\''s `here`'; "
                       "find my* -type f");
    cr_assert_str_eq(r.out, "cudacheck\n", "%s%s", r.out, r.err);
    r = run(MAKE "install 'PREFIX=~no-such-user/x'");
    ASSERT_STATUS(r, 2);
    ASSERT_HAS(r.err, "~no-such-user in ~no-such-user/x names no home folder");
}

Test(installed, a_dollar_is_text_unless_it_is_written_for_make) {
    static const char *const cases[][2] = {{"/a$b", "./s$t/a$b/bin/cudacheck\n"},
                                           {"/a$$b", "./s$t/a$b/bin/cudacheck\n"},
                                           {"/$(WHO)", "./s$t/me/bin/cudacheck\n"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run r =
            run("WHO=me " MAKE "install DESTDIR=\"$PWD\"'/s$t' 'PREFIX=%s'; find . -path '*/bin/*'; rm -r s*t",
                cases[i][0]);
        cr_assert_str_eq(r.out, cases[i][1], "%s%s", r.out, r.err);
    }
}

Test(installed, the_printed_library_can_be_preloaded_from_any_prefix) {
    EACH(prefix, "a b", "a:b") {
        struct run r =
            run("export HOME=$PWD XDG_CACHE_HOME=; mkdir '%s'; cp $LIBRARY $BUILT/cudacheck '%s'\n"
                "a*/cudacheck --print-library >first; a*/cudacheck --print-library | cmp - first && "
                "grep -q ^$HOME/.cache/ first && LD_PRELOAD=$(cat first) $T/static-13 bad_free",
                *prefix, *prefix);
        ASSERT_STATUS(r, 0);
        ASSERT_HAS(r.err, "cudaFree failed");
    }
}

Test(installed, the_link_avoids_a_folder_that_others_can_write) {
    struct run r =
        run("export HOME=$PWD XDG_CACHE_HOME=$PWD/cache; mkdir 'a b'; cp $LIBRARY $BUILT/cudacheck 'a b'\n"
            "a*/cudacheck --print-library; chmod o+w cache/*; a*/cudacheck --print-library");
    ASSERT_TIMES(r.out, "/cache/cudacheck-", 1);
    ASSERT_TIMES(r.out, "/.cache/cudacheck-", 1);
}

Test(installed, each_offered_value_is_accepted) {
    struct run r =
        run("cudacheck --print-flags | while IFS='|' read -r flag _ values _; do for value in $values; do "
            "cudacheck $flag=$value --version >/dev/null && echo $flag=$value || echo refused; done; done");
    EACH(flag, "--halt=abort\n", "--blame=dump\n", "--checks=all\n", "=256\n") ASSERT_HAS(r.out, *flag);
    cr_assert_str_empty(r.err);
    ASSERT_TIMES(r.out, "refused", 0);
}

static const char *completed(const char *line) {
    return run("touch one.supp; mkdir dumps; . $ROOT/packaging/completions/cudacheck.bash; COMP_LINE='cudacheck %s'; "
               "COMP_POINT=${#COMP_LINE}; _cudacheck $BUILT/cudacheck; echo -n ${COMPREPLY[*]}",
               line)
        .out;
}

Test(installed, bash_completes_flags_and_values) {
    cr_assert_str_eq(completed("--sy"), "--sync --sync-limit=");
    cr_assert_str_eq(completed("--sync --blame=h"), "history");
    cr_assert_str_eq(completed("--blame m"), "marks");
    cr_assert_str_eq(completed("--checks=leaks,st"), "leaks,streamcheck leaks,standard");
    cr_assert_str_eq(completed("--suppress=o"), "one.supp");
    cr_assert_str_eq(completed("--keep-dump="), "dumps");
    cr_assert_str_eq(completed("report a.jsonl --ju"), "--junit=");
    ASSERT_HAS(completed("--checks leaks -- mkdi"), "mkdir");
    cr_assert_str_empty(completed("./app --sy"));
}

/* zsh completes only at a terminal. */
Test(installed, zsh_completes_flags_and_values) {
    struct run r =
        run("zsh -f $ROOT/tests/e2e/programs/complete.zsh $ROOT/packaging/completions/cudacheck.zsh "
            "\"$BUILT/cudacheck \"{--strict,--blame=h,--checks=leaks\\,ra,'report --ju','--sync repor','-- mkfif'}");
    EACH(line, " --strict-warnings", " --blame=history", " --checks=leaks,racecheck", " report --junit=", "c report",
         "-- mkfifo")
    ASSERT_HAS(r.out, *line);
}
