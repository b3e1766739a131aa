#include "report/kinds.h"

/* Arrays, since pointers would be relocated in every process. */
static const struct {
    char name[32], meaning[96];
} kinds[] = {
#define KIND(id, name, meaning) {name, meaning},
#include "checks.def"
};

static const char causes[][32] = {
#define CAUSE(id, name) name,
#include "checks.def"
};

const char *kinds_name(size_t kind) { return kind < KIND_COUNT ? kinds[kind].name : NULL; }

const char *kinds_cause(size_t cause) { return cause < CAUSE_NONE ? causes[cause] : NULL; }

const char *kinds_meaning(const char *name) {
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (strcmp(kinds[i].name, name) == 0) return kinds[i].meaning;
    }
    return NULL;
}
