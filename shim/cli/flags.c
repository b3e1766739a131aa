#include "cli/flags.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/environment.h"
#include "cli/fail.h"
#include "cli/library.h"
#include "cli/project.h"
#include "util/path.h"
#include "util/scratch.h"
#include "util/text.h"

/* getopt_long returns FIRST_FLAG plus an option's index, or plus one of these. */
enum {
    FIRST_FLAG = 256,
    FIRST_FORMAT = OPTION_COUNT,
    ROOT = FIRST_FORMAT + FORMAT_COUNT,
    STRICT_WARNINGS,
    ALLOW_NO_CUDA,
    PRINT_LIBRARY,
    PRINT_FLAGS,
    HELP,
    VERSION,
    FLAG_COUNT
};

static const struct {
    const char *name, *value, *help;
} own_flags[FLAG_COUNT - OPTION_COUNT] = {
    {"junit", "=FILE", "write the findings as JUnit XML"},
    {"sarif", "=FILE", "write the findings as SARIF 2.1.0"},
    {"gen-suppressions", "=FILE", "write rules that accept today's findings, for --suppress"},
    {"root", "=FOLDER", "the project, for the paths in JUnit and SARIF (default: this checkout)"},
    {"strict-warnings", "", "fail on a warning too"},
    {"allow-no-cuda", "", "pass even if no process got a CUDA context, or ranks are missing or unfinished"},
    {"print-library", "", "print the path of the library to preload"},
    {"print-flags", "", "print each flag with its values, for a shell's completion"},
    {"help", "", "print this"},
    {"version", "", "print the version"},
};

static const char *const value_names[] = {
    [TYPE_SWITCH] = "",        [TYPE_GLOBS] = "=GLOBS", [TYPE_SECONDS] = "=SECONDS", [TYPE_HALT] = "[=abort]",
    [TYPE_BLAME] = "=MODE",    [TYPE_STATUS] = "=N",    [TYPE_FILE] = "=FILE",       [TYPE_FILE_OR_FOLDER] = "=PATH",
    [TYPE_CHECKS] = "=LIST",   [TYPE_ALIGNMENT] = "=N", [TYPE_SIZE] = "=SIZE",       [TYPE_NAME] = "=NAME",
    [TYPE_FOLDER] = "=FOLDER",
};

static const char *flag_name(const struct option_info *option) {
    char *name = (char *)scratch_printf("%s", option->name);
    for (char *at = name; *at; at++) *at = (char)(*at == '_' ? '-' : tolower(*at));
    return name;
}

static void print_help(void) {
    puts(
        "usage: cudacheck [flags] [--] program [arguments]\n"
        "       cudacheck report [flags] FILE_OR_FOLDER...\n\n"
        "The first runs the program and checks every CUDA call that it and its descendants make.\n"
        "The second merges saved reports, from many ranks or hosts.\n\n"
        "Each of these is also a variable: --sync-limit=5 is CUDACHECK_SYNC_LIMIT=5. A flag beats a variable.");
    for (const struct option_info *option = option_table; option < option_table + OPTION_COUNT; option++) {
        printf("  --%-23s %s\n", scratch_printf("%s%s", flag_name(option), value_names[option->type]), option->help);
    }
    puts("\nThe values of --checks; standard means those with a *:");
    for (const struct check_info *check = check_table; check < check_table + CHECK_COUNT; check++) {
        if (check->choice != BUILT_IN)
            printf("  %c %-23s %s\n", check->choice == STANDARD ? '*' : ' ', check->name, check->help);
    }
    puts("\nOf the wrapper alone:");
    for (size_t i = 0; i < COUNT_OF(own_flags); i++) {
        printf("  --%-23s %s\n", scratch_printf("%s%s", own_flags[i].name, own_flags[i].value), own_flags[i].help);
    }
    puts(
        "\nExit status, the first that applies:\n"
        "  125, 126, 127   cudacheck failed; the program cannot be run; it was not found\n"
        "  the program's   it failed (128 + N for signal N)\n"
        "  66              an error was found (see --exitcode and --strict-warnings)\n"
        "  67              too little was checked: no process got a CUDA context, or ranks are missing\n"
        "  0               otherwise");
}

static const char *choices_of(const struct option_info *option) {
    struct text text = {0};
    for (size_t i = 0; option_choice(option, i); i++) text_add(&text, "%s%s", i ? " " : "", option_choice(option, i));
    return text_chars(&text);
}

/* The scripts in packaging/completions read this. */
static void print_flags(void) {
    for (const struct option_info *option = option_table; option < option_table + OPTION_COUNT; option++)
        printf("--%s|%s|%s|%s\n", flag_name(option), value_names[option->type], choices_of(option), option->help);
    for (size_t i = 0; i < COUNT_OF(own_flags); i++)
        printf("--%s|%s||%s\n", own_flags[i].name, own_flags[i].value, own_flags[i].help);
}

static void describe_flags(struct option flags[FLAG_COUNT]) {
    for (int i = 0; i < OPTION_COUNT; i++) {
        bool alone_means_on = option_table[i].type == TYPE_SWITCH || option_table[i].type == TYPE_HALT;
        flags[i] = (struct option){flag_name(&option_table[i]), alone_means_on ? optional_argument : required_argument,
                                   NULL, FIRST_FLAG + i};
    }
    for (int i = OPTION_COUNT; i < FLAG_COUNT; i++) {
        flags[i] = (struct option){own_flags[i - OPTION_COUNT].name,
                                   own_flags[i - OPTION_COUNT].value[0] ? required_argument : no_argument, NULL,
                                   FIRST_FLAG + i};
    }
}

static void take_option(struct request *request, int index, const char *value) {
    const struct option_info *option = &option_table[index];
    if (!option_set(&request->options, option, value)) {
        fail("bad flag --%s=%s: it takes %s", flag_name(option), value, option_accepts(option));
    }
    environment_set(scratch_printf(OPTION_PREFIX "%s", option->name), value);
    request->from_flag[index] = true;
}

static _Noreturn void answer(int flag) {
    if (flag == HELP) print_help();
    if (flag == VERSION) puts("cudacheck " CUDACHECK_VERSION);
    if (flag == PRINT_LIBRARY) puts(library_preloadable_path());
    if (flag == PRINT_FLAGS) print_flags();
    exit(EXIT_SUCCESS);
}

static void complain(const char *assignment, const struct option_info *option, void *unused) {
    (void)unused;
    if (option) fail("bad variable %s: it takes %s", assignment, option_accepts(option));
    say("warning: ignoring %s: there is no such option (see cudacheck --help)", assignment);
}

/* getopt_long takes any abbreviation, which a later flag would break. */
static bool is_written_out(const char *word, const char *name) {
    word += strlen("--");
    return starts_with(word, name) && (word[strlen(name)] == '=' || word[strlen(name)] == '\0');
}

const char *flags_expand(const char *pattern) {
    char path[PATH_MAX];
    if (!path_expand(pattern, path)) fail("cannot use %s: %s", pattern, strerror(ENAMETOOLONG));
    return scratch_printf("%s", path);
}

/* It takes what --log takes. */
static void take_file(struct request *request, int format, const char *flag, const char *value) {
    struct options parsed = {0};
    if (!option_set(&parsed, &option_table[OPTION_LOG], value)) {
        fail("bad flag --%s=%s: it takes %s", flag, value, option_accepts(&option_table[OPTION_LOG]));
    }
    request->files[format] = parsed.log ? flags_expand(parsed.log) : NULL;
    request->file_varies[format] = parsed.log && path_varies(parsed.log);
}

static void take_flag(struct request *request, int flag, const char *name, const char *value) {
    if (flag < OPTION_COUNT) take_option(request, flag, value ? value : "1");
    if (flag >= FIRST_FORMAT && flag < ROOT) take_file(request, flag - FIRST_FORMAT, name, value ? value : "");
    if (flag == ROOT) request->root = value && *value ? value : NULL;
    if (flag == STRICT_WARNINGS) request->strict_warnings = true;
    if (flag == ALLOW_NO_CUDA) request->allow_no_cuda = true;
    if (flag >= PRINT_LIBRARY) answer(flag);
}

/* Reads up to the next word that is no flag. Returns whether "--" stood before it. */
static bool read_flags(struct request *request, int argc, char **argv) {
    struct option flags[FLAG_COUNT + 1] = {0};
    describe_flags(flags);
    for (;;) {
        const char *word = argv[optind];
        if (!word || strcmp(word, "--") == 0) return word && ++optind;
        int found = getopt_long(argc, argv, "+:h", flags, NULL);
        int flag = found - FIRST_FLAG;
        if (found == -1) return false;
        bool took_a_flag = optarg && optarg == argv[optind - 1] && starts_with(optarg, "--");
        if (found == 'h') answer(HELP);
        if (found == ':' || took_a_flag) fail("%s needs a value (see cudacheck --help)", word);
        if (flag < 0 || !is_written_out(word, flags[flag].name)) fail("unknown flag %s (see cudacheck --help)", word);
        take_flag(request, flag, flags[flag].name, optarg);
    }
}

/* Flags can stand between them. */
static void read_reports(struct request *request, int argc, char **argv) {
    request->merges = true;
    request->words = must(scratch_alloc((size_t)argc * sizeof *argv));
    bool is_past_flags = false;
    for (size_t count = 0; (is_past_flags = is_past_flags || read_flags(request, argc, argv)), optind < argc;) {
        request->words[count++] = argv[optind++];
    }
    if (!request->words[0]) fail("no report to read; usage: cudacheck report [flags] FILE_OR_FOLDER...");
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (!request->from_flag[i] || i == OPTION_SUPPRESS || i == OPTION_EXITCODE || i == OPTION_VERBOSE) continue;
        fail("--%s is for running a program; cudacheck report only reads reports", flag_name(&option_table[i]));
    }
}

struct request flags_read(int argc, char **argv) {
    struct request request = {0};
    bool is_past_flags = read_flags(&request, argc, argv);
    if (optind == argc) fail("no program to run; usage: cudacheck [flags] [--] program [arguments]");
    request.words = argv + optind;
    if (!is_past_flags && strcmp(argv[optind], "report") == 0) {
        optind++;
        read_reports(&request, argc, argv);
    }
    options_read(&request.options, complain, NULL);
    request.root = project_root(request.root);
    return request;
}
