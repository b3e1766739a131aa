#include "cli/flags.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/environment.h"
#include "cli/fail.h"
#include "core/scratch.h"

/* getopt_long returns FIRST_FLAG plus an option's index, or plus one of these. */
enum { FIRST_FLAG = 256, ALLOW_NO_CUDA = OPTION_COUNT, PRINT_LIBRARY, HELP, VERSION, FLAG_COUNT };

static const struct {
    const char *name, *help;
} own_flags[] = {
    {"allow-no-cuda", "pass even if no process got a CUDA context"},
    {"print-library", "print the path of the library to preload"},
    {"help", "print this"},
    {"version", "print the version"},
};

static const char *const value_names[] = {
    [TYPE_SWITCH] = "",      [TYPE_GLOBS] = "=GLOBS", [TYPE_SECONDS] = "=SECONDS", [TYPE_HALT] = "[=abort]",
    [TYPE_BLAME] = "=MODE",  [TYPE_STATUS] = "=N",    [TYPE_FILE] = "=FILE",       [TYPE_FILE_OR_FOLDER] = "=PATH",
    [TYPE_CHECKS] = "=LIST", [TYPE_ALIGNMENT] = "=N", [TYPE_SIZE] = "=SIZE",
};

static const char *flag_name(const struct option_info *option) {
    char *name = (char *)scratch_printf("%s", option->name);
    for (char *at = name; *at; at++) *at = (char)(*at == '_' ? '-' : tolower(*at));
    return name;
}

static void print_help(void) {
    puts(
        "usage: cudacheck [flags] [--] program [arguments]\n\n"
        "Runs the program and checks every CUDA call that it and its descendants make.\n\n"
        "Each of these is also a variable: --sync-limit=5 is CUDACHECK_SYNC_LIMIT=5. A flag beats a variable.");
    for (const struct option_info *option = option_table; option < option_table + OPTION_COUNT; option++) {
        printf("  --%-23s %s\n", scratch_printf("%s%s", flag_name(option), value_names[option->type]), option->help);
    }
    puts("\nOf the wrapper alone:");
    for (size_t i = 0; i < COUNT_OF(own_flags); i++) printf("  --%-23s %s\n", own_flags[i].name, own_flags[i].help);
    puts(
        "\nExit status, the first that applies:\n"
        "  125, 126, 127   cudacheck failed; the program cannot be run; it was not found\n"
        "  the program's   it failed (128 + N for signal N)\n"
        "  66              an error was found (see --exitcode)\n"
        "  67              no process got a CUDA context, so too little was checked\n"
        "  0               otherwise");
}

static void describe_flags(struct option flags[FLAG_COUNT]) {
    for (int i = 0; i < OPTION_COUNT; i++) {
        bool alone_means_on = option_table[i].type == TYPE_SWITCH || option_table[i].type == TYPE_HALT;
        flags[i] = (struct option){flag_name(&option_table[i]), alone_means_on ? optional_argument : required_argument,
                                   NULL, FIRST_FLAG + i};
    }
    for (int i = OPTION_COUNT; i < FLAG_COUNT; i++) {
        flags[i] = (struct option){own_flags[i - OPTION_COUNT].name, no_argument, NULL, FIRST_FLAG + i};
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
    if (flag == PRINT_LIBRARY) puts(environment_library());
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

struct request flags_read(int argc, char **argv) {
    struct request request = {0};
    struct option flags[FLAG_COUNT + 1] = {0};
    describe_flags(flags);
    for (;;) {
        const char *word = argv[optind];
        int found = getopt_long(argc, argv, "+:h", flags, NULL);
        int flag = found - FIRST_FLAG;
        if (found == -1) break;
        bool took_a_flag = optarg && optarg == argv[optind - 1] && starts_with(optarg, "--");
        if (found == 'h') answer(HELP);
        if (found == ':' || took_a_flag) fail("%s needs a value (see cudacheck --help)", word);
        if (flag < 0 || !is_written_out(word, flags[flag].name)) fail("unknown flag %s (see cudacheck --help)", word);
        if (flag > ALLOW_NO_CUDA) answer(flag);
        if (flag == ALLOW_NO_CUDA) request.allow_no_cuda = true;
        if (flag < OPTION_COUNT) take_option(&request, flag, optarg ? optarg : "1");
    }
    options_read(&request.options, complain, NULL);
    request.command = argv + optind;
    if (!request.command[0]) fail("no program to run; usage: cudacheck [flags] [--] program [arguments]");
    return request;
}
