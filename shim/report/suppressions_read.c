#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/suppressions.h"
#include "util/scratch.h"
#include "util/text.h"

#define BLANKS " \t\f\v"

enum { COMPLAINTS_MAX = 10, QUOTED_LONGEST = 60 };

static const char field_names[FIELD_COUNT][12] = {"id",   "kind",    "cause",    "call", "error", "kernel",
                                                  "test", "program", "function", "file", "module"};

struct parser {
    const char *at;
    const char *problem;
};

static enum rule_field read_field(struct parser *parser) {
    const char *name = parser->at;
    size_t length = strcspn(name, "=" BLANKS);
    int shown = (int)min_u64(length, QUOTED_LONGEST);
    if (name[length] != '=' || length == 0) {
        parser->problem =
            scratch_printf("\"%.*s\" is not field=glob; put no space around =, and quote a glob that has spaces",
                           shown ? shown : 1, name);
        return FIELD_COUNT;
    }
    parser->at += length + 1;
    for (enum rule_field field = 0; field < FIELD_COUNT; field++) {
        if (strlen(field_names[field]) == length && strncasecmp(name, field_names[field], length) == 0) return field;
    }
    struct text known = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++) text_add(&known, "%s%s", i ? ", " : "", field_names[i]);
    parser->problem = scratch_printf("unknown field \"%.*s\"; the fields are %s", shown, name, text_chars(&known));
    return FIELD_COUNT;
}

/* Drops the quotes. A backslash stays, for fnmatch. `quote` is one that opened before the field's name, or 0. */
static void read_glob(struct parser *parser, char quote, char *glob, char *literal_brackets) {
    for (; *parser->at && (quote || !strchr(BLANKS, *parser->at)); parser->at++) {
        char next = *parser->at;
        if (quote ? next == quote : next == '"' || next == '\'') {
            quote = (char)(quote ? '\0' : next);
            continue;
        }
        if (next == '\\') {
            if (!parser->at[1]) break;
            *glob++ = *literal_brackets++ = '\\';
            next = *++parser->at;
        } else if (next == '[') {
            *literal_brackets++ = '\\';
        }
        *glob++ = *literal_brackets++ = next;
    }
    *glob = *literal_brackets = '\0';
    if (*parser->at == '\\') parser->problem = "it ends with a backslash; a rule takes one line";
    if (quote) parser->problem = scratch_printf("a %c is not closed", quote);
}

static struct rule_term *read_term(struct parser *parser) {
    char glob[SUPPRESSIONS_LINE_MAX + 1];
    char literal[2 * SUPPRESSIONS_LINE_MAX + 1];
    char quote = (char)(*parser->at == '"' || *parser->at == '\'' ? *parser->at++ : '\0');
    enum rule_field field = read_field(parser);
    if (parser->problem) return NULL;
    read_glob(parser, quote, glob, literal);
    if (!parser->problem && !glob[0]) parser->problem = scratch_printf("%s= has no glob", field_names[field]);
    const char *never = parser->problem ? NULL : suppressions_why_never(field, glob);
    if (never)
        parser->problem =
            scratch_printf("%s=%.*s can never match: %s", field_names[field], QUOTED_LONGEST, glob, never);
    if (parser->problem) return NULL;

    size_t size = strlen(glob) + 1;
    struct rule_term *term = calloc(1, sizeof *term + size + strlen(literal) + 1);
    if (!term) {
        parser->problem = strerror(ENOMEM);
        return NULL;
    }
    term->field = field;
    memcpy(term->glob, glob, size);
    if (strcmp(glob, literal) != 0) term->literal_brackets = memcpy(term->glob + size, literal, strlen(literal) + 1);
    return term;
}

/* Null for a line without a rule, and for a bad one. */
static struct rule *read_rule(struct parser *parser) {
    struct rule_term *terms = NULL;
    const char *start = parser->at += strspn(parser->at, BLANKS);
    const char *end = start;
    for (struct rule_term **link = &terms; *parser->at && *parser->at != '#' && (*link = read_term(parser));) {
        link = &(*link)->next;
        end = parser->at;
        parser->at += strspn(parser->at, BLANKS);
    }
    struct rule *rule = terms && !parser->problem ? calloc(1, sizeof *rule + (size_t)(end - start) + 1) : NULL;
    if (rule) {
        rule->terms = terms;
        memcpy(rule->text, start, (size_t)(end - start));
        return rule;
    }
    if (terms && !parser->problem) parser->problem = strerror(ENOMEM);
    for (struct rule_term *next; terms; terms = next) {
        next = terms->next;
        free(terms);
    }
    return NULL;
}

static const char *read_contents(int fd, const char *path, const char **contents) {
    struct stat status;
    if (fstat(fd, &status) != 0) return strerror(errno);
    if (S_ISDIR(status.st_mode)) return strerror(EISDIR);
    if (!S_ISREG(status.st_mode) && strcmp(path, "/dev/null") != 0) {
        return "it is no regular file, and each process has to read it";
    }
    if (status.st_size > SUPPRESSIONS_FILE_MAX)
        return scratch_printf("it is larger than %d MiB", SUPPRESSIONS_FILE_MAX >> 20);
    char *text = scratch_alloc((size_t)status.st_size + 1);
    ssize_t length = text ? read(fd, text, (size_t)status.st_size) : -1;
    if (length < 0) return strerror(errno);
    if (strlen(text) < (size_t)length) return "it is not text; if it is UTF-16, save it as UTF-8";
    *contents = text;
    return NULL;
}

static void read_lines(struct suppressions *rules, const char *text, const char *path,
                       suppressions_complaint *complain) {
    struct rule **link = &rules->first;
    size_t complaints = 0;
    for (size_t line = 1; *text; line++) {
        if (starts_with(text, BYTE_ORDER_MARK)) text += strlen(BYTE_ORDER_MARK); /* cat leaves one at any line */
        size_t length = strcspn(text, "\r\n");
        char copy[SUPPRESSIONS_LINE_MAX + 1];
        *(char *)mempcpy(copy, text, min_u64(length, SUPPRESSIONS_LINE_MAX)) = '\0';
        text += length + (starts_with(text + length, "\r\n") ? 2 : text[length] != '\0');

        struct scratch_mark mark = scratch_mark();
        struct parser parser = {copy, NULL};
        if (length > SUPPRESSIONS_LINE_MAX)
            parser.problem = scratch_printf("the line is longer than %d bytes", SUPPRESSIONS_LINE_MAX);
        char first = copy[strspn(copy, BLANKS)];
        if (rules->count == SUPPRESSIONS_MAX && first && first != '#') {
            complain(scratch_printf("%s:%zu: there are more than %d rules", path, line, SUPPRESSIONS_MAX));
            return;
        }
        if (!parser.problem && (*link = read_rule(&parser))) {
            (*link)->line = line;
            link = &(*link)->next;
            rules->count++;
        }
        if (parser.problem && ++complaints <= COMPLAINTS_MAX)
            complain(scratch_printf("%s:%zu: %s", path, line, parser.problem));
        scratch_rewind(mark);
    }
    if (complaints > COMPLAINTS_MAX)
        complain(scratch_printf("%s: %zu more lines are bad", path, complaints - COMPLAINTS_MAX));
}

const char *suppressions_read(struct suppressions *rules, const char *path, suppressions_complaint *complain) {
    const char *text = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    const char *problem = fd < 0 ? strerror(errno) : read_contents(fd, path, &text);
    if (fd >= 0) close(fd);
    if (problem) complain(scratch_printf("%s: cannot read the suppressions: %s", path, problem));
    read_lines(rules, text, path, complain);
    return text;
}
