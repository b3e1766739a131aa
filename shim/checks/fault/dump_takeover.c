#include "checks/fault/dump_takeover.h"

#include "api/dump_abi.h"
#include "checks/fault/dump_config.h"
#include "process/driver.h"
#include "process/dump_variables.h"
#include "process/imports.h"
#include "process/lock.h"
#include "process/mutex.h"
#include "process/settings.h"
#include "report/output.h"

/* The attributes that we change. One can change another, so they are written in this order. */
static const enum dump_attribute SHARED[] = {DUMP_IS_ON, DUMP_IS_LIGHT, DUMP_GENERATION, DUMP_ABORTS};

static atomic_bool hides_variables, program_wants_dumps;
STATIC_MUTEX(mutex, RANK_CHECK_CALL);

static struct {
    bool has_begun;
    bool is_light; /* by the wrapper's wish */
    bool hides_path;
    int programs[DUMP_ATTRIBUTES]; /* what the driver would hold without us */
} state;

static bool is_a_wrappers(const char *name) {
    if (strcmp(name, DUMP_FILE) == 0) return dump_file_is_a_wrappers();
    if (strcmp(name, DUMP_FLAGS) == 0 || strcmp(name, DUMP_LIGHT) == 0) return dump_flags_are_light();
    return strcmp(name, DUMP_ON_EXCEPTION) == 0;
}

static char *drivers_getenv(const char *name) { return is_a_wrappers(name) ? NULL : getenv(name); }

void dump_takeover_prepare(void) {
    if (hides_variables || !driver.cuCoredumpSetAttributeGlobal) return;
    if (!getenv(ARMED_VARIABLE) || !dump_variable_is_on(DUMP_ON_EXCEPTION)) return;
    imports_replace_drivers("getenv", drivers_getenv);
    hides_variables = true;
}

static size_t size_of(enum dump_attribute attribute) {
    return attribute == DUMP_GENERATION ? sizeof(int) : sizeof(bool);
}

static void set(enum dump_attribute attribute, int value) {
    DRIVER(cuCoredumpSetAttributeGlobal, attribute, &value, &(size_t){size_of(attribute)});
}

static void set_path(const char *path) {
    DRIVER(cuCoredumpSetAttributeGlobal, DUMP_PATH, (void *)path, &(size_t){strlen(path) + 1});
}

static void put_programs(void) {
    for (size_t i = 0; i < COUNT_OF(SHARED); i++) set(SHARED[i], state.programs[SHARED[i]]);
}

static void read_programs(void) {
    for (size_t i = 0; i < COUNT_OF(SHARED); i++) {
        DRIVER(cuCoredumpGetAttributeGlobal, SHARED[i], &state.programs[SHARED[i]], &(size_t){size_of(SHARED[i])});
    }
}

static bool program_skips_abort(void) {
    return !state.programs[DUMP_ABORTS] || state.programs[DUMP_GENERATION] & GENERATION_SKIPS_ABORT;
}

static void put_ours(void) {
    set(DUMP_IS_ON, true);
    if (program_skips_abort()) {
        set(DUMP_GENERATION, state.programs[DUMP_GENERATION] & ~GENERATION_SKIPS_ABORT);
        set(DUMP_ABORTS, true);
    }
    if (state.is_light && !program_wants_dumps) set(DUMP_IS_LIGHT, true);
}

void dump_takeover_begin(void) {
    if (!hides_variables) return;
    mutex_lock(&mutex);
    if (!state.has_begun) {
        const char *path = getenv(DUMP_FILE);
        state.has_begun = true;
        state.is_light = dump_flags_are_light();
        state.hides_path = path && dump_file_is_a_wrappers();
        if (state.hides_path) set_path(path);
        read_programs();
        put_ours();
    }
    mutex_unlock(&mutex);
}

static void grant_wish(void) {
    if (atomic_exchange(&program_wants_dumps, true) || !state.hides_path || settings()->keep_dump) return;
    set_path(DRIVERS_DEFAULT_FILE);
    dump_config_note_setting(DUMP_PATH, DRIVERS_DEFAULT_FILE);
}

void dump_takeover_note_wish(void) {
    mutex_lock(&mutex);
    if (state.has_begun) {
        grant_wish();
        put_programs();
        put_ours();
    }
    mutex_unlock(&mutex);
}

bool dump_takeover_program_wants_dumps(void) { return program_wants_dumps; }

int dump_takeover_on_get(struct op *op) {
    struct call *call = op->call;
    char *value = call_pointer(call, 1);
    mutex_lock(&mutex);
    if (state.has_begun) put_programs();
    int code = op_next(op);
    if (code == CODE_SUCCESS && value && (int)call_word(call, 0) == DUMP_PATH && state.hides_path) *value = '\0';
    if (state.has_begun) put_ours();
    mutex_unlock(&mutex);
    return code;
}

static void warn_of_abort(void *unused) {
    (void)unused;
    output_warning(
        "the driver will abort after a dump, against the program's setting: without that it swallows faults");
}

/* Without a value, the call only asks for the size. */
int dump_takeover_on_set(struct op *op) {
    struct call *call = op->call;
    int attribute = (int)call_word(call, 0);
    const void *value = call_pointer(call, 1);
    mutex_lock(&mutex);
    bool is_shared = state.has_begun;
    bool skipped_abort = program_skips_abort();
    if (is_shared) put_programs();
    int code = op_next(op);
    bool is_set = code == CODE_SUCCESS && value;
    if (is_set && (!is_shared || attribute == DUMP_PATH || attribute == DUMP_TAKES_REQUESTS))
        dump_config_note_setting(attribute, value);
    if (is_set && attribute == DUMP_PATH) state.hides_path = false;
    if (is_shared) {
        read_programs();
        if (state.programs[DUMP_IS_ON] || (is_set && attribute == DUMP_TAKES_REQUESTS && dump_config_takes_requests()))
            grant_wish();
        put_ours();
    }
    bool warns = program_skips_abort() && !skipped_abort;
    mutex_unlock(&mutex);
    if (warns) lock_run(warn_of_abort, NULL);
    return code;
}
