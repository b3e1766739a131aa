#include "report/kinds.h"

/* Arrays, since pointers would be relocated in every process. */
static const struct {
    char name[32], meaning[96];
    bool blames_launches;
} kinds[] = {
#define KIND(id, name, meaning) {name, meaning, false},
#define LAUNCH_KIND(id, name, meaning) {name, meaning, true},
#include "checks.def"
};

static const char causes[][32] = {
#define CAUSE(id, name) name,
#include "checks.def"
};

const char *kinds_name(size_t kind) { return kind < KIND_COUNT ? kinds[kind].name : NULL; }

const char *kinds_cause(size_t cause) { return cause < CAUSE_NONE ? causes[cause] : NULL; }

static size_t kind_named(const char *name) {
    size_t kind = 0;
    while (kind < KIND_COUNT && strcmp(kinds[kind].name, name) != 0) kind++;
    return kind;
}

const char *kinds_meaning(const char *name) {
    size_t kind = kind_named(name);
    return kind < KIND_COUNT ? kinds[kind].meaning : NULL;
}

bool kinds_blame_launches(const char *name) {
    size_t kind = kind_named(name);
    return kind < KIND_COUNT && kinds[kind].blames_launches;
}
