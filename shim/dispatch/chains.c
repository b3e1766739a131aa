#include "dispatch/chains.h"

#include "process/coverage.h"
#include "process/settings.h"

enum { HANDLERS_MAX = 1024 };

static const struct check *const checks[CHECK_COUNT] = {
#define CHECK(id, name, ...) &name##_check,
#include "checks.def"
};

static const struct check *active[CHECK_COUNT];
static size_t active_count;

static void start(enum check_id id) {
    const struct check *check = checks[id];
    bool is_asked_for = check_table[id].choice == BUILT_IN || settings_check(1U << id);
    if (!is_asked_for || (check->start && !check->start())) return;
    active[active_count++] = check;
    for (enum notice_kind kind = 0; kind < NOTICE_COUNT; kind++) {
        if (check->notify[kind]) notices_listen(kind, check->notify[kind]);
    }
    if (check->diagnoser) diagnosers_add(check->diagnoser);
}

void chains_start_checks(void) {
    static bool has_started;
    for (enum check_id id = 0; !has_started && id < CHECK_COUNT; id++) start(id);
    has_started = true;
}

bool chains_glob_matches(const char *glob, const struct api_function *function) {
    const char *call = api_call(function);
    const char *symbol = strcmp(api_symbol(function), call) == 0 ? NULL : api_symbol(function);
    return glob_matches(glob, call) || glob_matches(glob, symbol);
}

static op_handler *handler_of(const struct check *check, const struct api_function *function, enum op_kind kind) {
    if (kind != OP_OTHER) return check->on[kind];
    for (const struct call_row *row = check->calls; row && row->handler; row++) {
        if (chains_glob_matches(row->call, function)) return row->handler;
    }
    return NULL;
}

/* Many functions have the same chain. */
static op_handler *const *intern(op_handler *const *chain, size_t length) {
    static op_handler *kept[HANDLERS_MAX];
    static size_t kept_count;
    for (size_t at = 0; at + length <= kept_count; at++) {
        if (memcmp((const void *)&kept[at], (const void *)chain, length * sizeof *chain) == 0) return &kept[at];
    }
    if (kept_count + length > HANDLERS_MAX) {
        coverage_add_loss(1, "too many checks watch them", "some calls");
        return NULL;
    }
    memcpy((void *)&kept[kept_count], (const void *)chain, length * sizeof *chain);
    return &kept[(kept_count += length) - length];
}

op_handler *const *chains_get(const struct api_function *function, enum op_kind kind, op_handler *last) {
    op_handler *chain[CHECK_COUNT + 1] = {[CHECK_COUNT] = last};
    size_t first = CHECK_COUNT;
    for (size_t i = 0; i < active_count; i++) {
        op_handler *handler = handler_of(active[i], function, kind);
        for (size_t at = first; at < CHECK_COUNT; at++) handler = chain[at] == handler ? NULL : handler;
        if (handler) chain[--first] = handler;
    }
    return first < CHECK_COUNT ? intern(&chain[first], COUNT_OF(chain) - first) : NULL;
}

/* The program may change the variables later. */
ON_LOAD static void read_settings(void) { settings(); }
