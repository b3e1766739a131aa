/* The options, as the library and the wrapper both read them. options.def is the table. */
#pragma once

#include "util/base.h"

#define OPTION_PREFIX "CUDACHECK_"

/* Not an option: the files, with colons between, through which wrappers collect their processes' records. */
#define COLLECT_VARIABLE OPTION_PREFIX "COLLECT"

/* A process that cannot write to such a file gives it this mode, which takes neither a descriptor nor disk space. */
enum { COLLECT_MODE = 0600, COLLECT_MODE_INCOMPLETE = 0700 };

/* Beside each is a file with this suffix, for the programs that start unchecked: a reason and a name, each with a NUL.
 */
#define COLLECT_UNCHECKED ".unchecked"

/* Not an option either: set where a wrapper, and not the user, has switched on the driver's core dumps. */
#define ARMED_VARIABLE OPTION_PREFIX "ARMED"

/* Nor is this: what the outermost wrapper runs, as shell_command gives it. */
#define COMMAND_VARIABLE OPTION_PREFIX "COMMAND"

#define WRAPPERS_OWN "@(" COLLECT_VARIABLE "|" ARMED_VARIABLE "|" COMMAND_VARIABLE ")"

#define LIBRARY_NAME "libcudacheck.so"

enum { STATUS_UNSET = -1, STATUS_ERRORS = 66 };

enum halt { HALT_NEVER, HALT_EXIT, HALT_ABORT };

enum blame { BLAME_PROGRESS, BLAME_MARKS, BLAME_HISTORY, BLAME_DUMP, BLAME_COUNT };

extern const char blame_names[BLAME_COUNT][12];

enum check_id {
#define CHECK(id, ...) CHECK_ID_##id,
#include "checks.def"
    CHECK_COUNT
};

/* For sets of checks. */
enum check_bit {
#define CHECK(id, ...) CHECK_##id = 1 << CHECK_ID_##id,
#include "checks.def"
};

extern const struct check_info {
    char name[32];
    enum { BUILT_IN, STANDARD, ON_REQUEST, IN_KERNELS } choice;
    char help[96];
} check_table[CHECK_COUNT];

#define SIZE_UNSET UINT64_MAX

enum option_type {
    TYPE_SWITCH,
    TYPE_GLOBS,
    TYPE_SECONDS,
    TYPE_BLAME,
    TYPE_CHECKS,
    TYPE_ALIGNMENT,
    TYPE_SIZE,
    TYPE_HALT,
    TYPE_STATUS,
    TYPE_NAME,
    TYPE_FILE,
    TYPE_FOLDER,
    TYPE_FILE_OR_FOLDER
};

typedef bool option_SWITCH;
typedef const char *option_GLOBS;
typedef double option_SECONDS;
typedef enum blame option_BLAME;
typedef unsigned option_CHECKS;
typedef int option_ALIGNMENT;
typedef uint64_t option_SIZE;
typedef enum halt option_HALT;
typedef int option_STATUS;
typedef const char *option_NAME;
typedef const char *option_FILE; /* an absolute pattern, see path.h */
typedef const char *option_FOLDER;
typedef const char *option_FILE_OR_FOLDER;

struct options {
#define OPTION(name, field, type, ...) option_##type field;
#include "process/options.def"
#undef OPTION
};

enum {
#define OPTION(name, ...) OPTION_##name,
#include "process/options.def"
#undef OPTION
    OPTION_COUNT
};

struct option_info {
    const char *name;
    enum option_type type;
    size_t offset;
    const char *help;
};

extern const struct option_info option_table[OPTION_COUNT];
extern const struct options option_defaults;

/* Sets one option; an empty value sets its default. False, with nothing changed, if the value is not accepted. */
bool option_set(struct options *options, const struct option_info *option, const char *value);

/* What the option accepts, to end the sentence "it takes ...". */
const char *option_accepts(const struct option_info *option);

/* The words that a shell offers for its value, one by one, and then null. */
const char *option_choice(const struct option_info *option, size_t index);

const void *option_value(const struct options *options, const struct option_info *option);

/* Hears of a variable that cannot be used, as "NAME=value". `option` is null if the name is unknown. */
typedef void option_complaint(const char *assignment, const struct option_info *option, void *data);

/* Fills `options` from the environment. */
void options_read(struct options *options, option_complaint *complain, void *data);

static inline bool options_sync_mode(const struct options *options) { return options->sync || options->kernels; }

static inline int options_error_status(const struct options *options) {
    return options->exit_code == STATUS_UNSET ? STATUS_ERRORS : options->exit_code;
}

static inline bool options_check_in_kernels(const struct options *options) {
    bool is_any = options->checks & CHECK_STREAMCHECK;
    for (enum check_id id = 0; id < CHECK_COUNT; id++)
        is_any |= check_table[id].choice == IN_KERNELS && options->checks >> id & 1;
    return is_any;
}

/* Whether any of the globs, which have commas between them, matches. */
bool options_globs_match(const char *globs, const char *name);
