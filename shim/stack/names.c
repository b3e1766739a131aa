#include "stack/names.h"

#include <ctype.h>
#include <stdlib.h>

#include "util/scratch.h"
#include "util/text.h"

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

/* With separate compilation, nvcc names a static kernel __nv_static_N_<N characters>_<symbol>. */
static const char *skip_static_prefix(const char *symbol) {
    if (!starts_with(symbol, "__nv_static_")) return symbol;
    char *end;
    size_t length = strtoul(symbol + strlen("__nv_static_"), &end, 10) + strlen("__");
    return length < strlen(end) ? end + length : symbol;
}

/* nvcc puts a file's static functions in a namespace _INTERNAL_<hash of the file>. */
static const char *without_internal_scopes(const char *name) {
    struct text kept = {0};
    for (const char *scope; (scope = strstr(name, "_INTERNAL_"));) {
        const char *end = scope;
        while (isalnum((unsigned char)*end) || *end == '_') end++;
        bool is_scope = starts_with(end, "::") && (scope == name || !isalnum((unsigned char)scope[-1]));
        text_append(&kept, name, (size_t)((is_scope ? scope : end) - name));
        name = is_scope ? end + strlen("::") : end;
    }
    text_append(&kept, name, strlen(name));
    return text_chars(&kept);
}

const char *names_signature(const char *symbol) {
    symbol = skip_static_prefix(symbol);
    symbol = scratch_printf("%.*s", (int)strcspn(symbol, ".@"), symbol); /* .constprop.0, .cold, @VERSION */
    int status;
    char *demangled = starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    const char *signature = demangled ? without_internal_scopes(demangled) : symbol;
    free(demangled);
    return signature;
}

/* The index of the bracket that opens the one that closes at `at`, or 0. */
static size_t opening_bracket(const char *text, size_t at, char open, char close) {
    for (int depth = 0; at > 0; at--) {
        depth += (text[at] == close) - (text[at] == open);
        if (depth == 0) break;
    }
    return at;
}

/* Where the last part starts, among the parts that `separator` divides outside all brackets. */
static size_t last_part(const char *text, size_t length, char separator) {
    size_t start = 0;
    int depth = 0;
    for (size_t at = 0; at < length; at++) {
        if (depth == 0 && at == start && starts_with(text + at, "operator")) break;
        if (depth == 0 && starts_with(text + at, "::operator")) return separator == ':' ? at + strlen("::") : start;
        depth += (strchr("<({[", text[at]) != NULL) - (strchr(">)}]", text[at]) != NULL);
        if (depth == 0 && text[at] == separator && !starts_with(text + at, " const::")) start = at + 1;
    }
    return start;
}

/* The index of the bracket that opens the parameters, or 0. */
static size_t parameters_start(const char *signature) {
    const char *close = strrchr(signature, ')');
    bool ends_with_parameters = close && !strpbrk(close, ":>");
    return ends_with_parameters ? opening_bracket(signature, (size_t)(close - signature), '(', ')') : 0;
}

size_t names_parameters(const char *signature, const char **types, size_t most) {
    size_t count = 0;
    int depth = 0;
    if (parameters_start(signature) == 0) return 0;
    const char *type = signature + parameters_start(signature) + 1;
    for (const char *at = type; *at && depth >= 0 && count < most; at++) {
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (depth > 0 || (depth == 0 && *at != ',') || at == type) continue;
        types[count++] = scratch_printf("%.*s", (int)(at - type), type);
        type = at + strlen(", ");
    }
    return count;
}

const char *names_function(const char *signature) {
    size_t end = parameters_start(signature);
    if (end == 0) return signature;
    size_t start = last_part(signature, end, ' ');
    return scratch_printf("%.*s", (int)(end - start), signature + start);
}

const char *names_identifier(const char *function) {
    function += last_part(function, strlen(function), ':');
    return scratch_printf("%.*s", (int)strcspn(function, "<"), function);
}

/* What a template's argument is called: a type without its scopes, or the function that a lambda is in. Null for a
 * number, a type of the language's own or of the standard library's. `nested` gets its own arguments, or null. */
static const char *argument_name(const char *argument, const char **nested) {
    const char *lambda = strstr(argument, "::{lambda");
    for (; lambda; lambda = strstr(lambda + 1, "::{lambda")) {
        int depth = 0;
        for (const char *at = argument; at < lambda; at++) depth += (*at == '<') - (*at == '>');
        if (depth == 0) break;
    }
    const char *name = lambda ? names_function(scratch_printf("%.*s", (int)(lambda - argument), argument)) : argument;
    size_t start = last_part(name, strlen(name), ':');
    if (start > 0 && starts_with(name + start, "operator"))
        return argument_name(scratch_printf("%.*s", (int)(start - strlen("::")), name), nested);
    *nested = strchr(name + start, '<');
    bool is_telling = lambda || start > 0 || isupper((unsigned char)*name) || *nested;
    return is_telling && !glob_matches("?(cuda::)std::*", name) ? names_identifier(name) : NULL;
}

static void add_telling_arguments(struct text *text, const char *list, int levels) {
    size_t count = 0;
    int depth = 0;
    const char *argument = list + 1;
    const char *previous = "";
    for (const char *at = argument; *at && depth >= 0 && levels > 0; at++) {
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (depth > 0 || (depth == 0 && *at != ',')) continue;
        const char *nested;
        const char *name = argument_name(scratch_printf("%.*s", (int)(at - argument), argument), &nested);
        argument = at + 1 + (at[1] == ' ');
        if (!name || strcmp(name, previous) == 0) continue;
        text_add(text, "%s%s", count++ ? ", " : "<", name);
        if (nested) add_telling_arguments(text, nested, levels - 1);
        previous = name;
    }
    if (count) text_add(text, ">");
}

const char *names_shortened(const char *name) {
    enum { READABLE = 100, LONGEST = 160, LEVELS = 3 };
    if (strlen(name) <= READABLE) return name;
    const char *function = names_function(name);
    const char *list = strchr(function + last_part(function, strlen(function), ':'), '<');
    struct text text = {0};
    text_append(&text, function, list ? (size_t)(list - function) : strlen(function));
    if (list) add_telling_arguments(&text, list, LEVELS);
    const char *shortened = strlen(function) <= READABLE ? function : text_chars(&text);
    return strlen(shortened) > LONGEST ? scratch_printf("%.*s...", LONGEST, shortened) : shortened;
}
