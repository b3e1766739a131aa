#include "process/scope.h"

#include <stdlib.h>

static bool answers_to(const struct dynamic *library, const char *name) {
    if (library->soname && strcmp(library->soname, name) == 0) return true;
    return strcmp(file_name_of(library->module.name), file_name_of(name)) == 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_NEEDED(name, library)                                                                         \
    for (const Elf64_Dyn *entry = (library)->entries; entry->d_tag != DT_NULL; entry++)                        \
        for (const char *name = entry->d_tag == DT_NEEDED ? (library)->names + entry->d_un.d_val : NULL; name; \
             name = NULL)
// NOLINTEND(bugprone-macro-parentheses)

struct search {
    const char *name;
    struct dynamic found;
    bool has_parent;
};

/* A library is loaded after the one that first needs it. */
static bool take_parent(const struct module *module, void *data) {
    struct search *search = data;
    if (module->start == search->found.module.start) return true;
    struct dynamic earlier = dynamic_of(module);
    FOR_EACH_NEEDED(name, &earlier) search->has_parent |= answers_to(&search->found, name);
    if (search->has_parent) search->found = earlier;
    return search->has_parent;
}

static bool take_named(const struct module *module, void *data) {
    struct search *search = data;
    search->found = dynamic_of(module);
    return answers_to(&search->found, search->name);
}

static void add(struct scope *scope, const struct dynamic *library) {
    struct dynamic *members = realloc(scope->members, (scope->count + 1) * sizeof *members);
    if (!members) return scope_free(scope);
    scope->members = members;
    members[scope->count++] = *library;
}

static void add_named(struct scope *scope, const char *name) {
    for (size_t i = 0; i < scope->count; i++) {
        if (answers_to(&scope->members[i], name)) return;
    }
    struct search search = {.name = name};
    if (scope->members && module_each(take_named, &search)) add(scope, &search.found);
}

struct scope scope_of(const struct module *module) {
    struct search root = {.found = dynamic_of(module)};
    do {
        root.has_parent = false;
        module_each(take_parent, &root);
    } while (root.has_parent);

    struct scope scope = {0};
    add(&scope, &root.found);
    for (size_t i = 0; i < scope.count; i++) {
        const struct dynamic member = scope.members[i];
        FOR_EACH_NEEDED(name, &member) add_named(&scope, name);
    }
    return scope;
}

struct definition scope_find(const struct scope *scope, const char *name, const char *version) {
    struct definition found = {0};
    for (size_t i = 0; i < scope->count && !found.address; i++) {
        if (!module_is_ours(scope->members[i].module.start)) found = dynamic_find(&scope->members[i], name, version);
    }
    return found;
}

void scope_free(struct scope *scope) {
    free(scope->members);
    *scope = (struct scope){0};
}
