/* --gen-suppressions: the rules in use, and one more for each finding that they leave. */
#include <ctype.h>

#include "cli/fail.h"
#include "cli/formats.h"
#include "cli/summary.h"
#include "report/identity.h"
#include "report/kinds.h"
#include "report/stack_text.h"
#include "util/hash.h"
#include "util/scratch.h"
#include "util/text.h"

enum { COMMENT_LONGEST = 300, GLOB_LONGEST = SUPPRESSIONS_LINE_MAX / 4 };

struct baseline {
    FILE *file;
    struct map written;
    size_t rules, left_out;
};

/* As the record and text_add write a byte that they cannot hold. */
static bool is_escape(const char *at) {
    return starts_with(at, "\\x") && isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3]);
}

/* A glob for this name alone. What a rule cannot hold, such as a line break or the rest of a very long name, becomes a
 * star. No glob is empty, so an empty name gets no term. */
static void add_term(struct text *rule, const char *field, const char *name) {
    if (!*name) return;
    struct text shown = {0};
    text_add(&shown, "%s", name);
    text_add(rule, "%s%s=", rule->length ? " " : "", field);
    const size_t end = rule->length + GLOB_LONGEST;
    const char *at = text_chars(&shown);
    for (; *at && (rule->length < end || (*at & 0xc0) == 0x80); at++) {
        if (is_escape(at)) {
            text_add(rule, "*");
            at += strlen("xff");
            continue;
        }
        if (strchr("*?[\\\"' ", *at)) text_add(rule, "\\");
        text_append(rule, at, 1);
    }
    if (*at) text_add(rule, "*");
}

/* An id holds no path, so every file's `main` or `test_forward` would share it, and so would all code without symbols.
 */
static const char *rule_for(const struct finding *finding, const struct process *process) {
    struct identity identity = identity_of(finding);
    struct text rule = {0};
    add_term(&rule, "id", finding->id);
    if (kinds_meaning(finding->kind)) add_term(&rule, "kind", finding->kind); /* a later release's would be refused */
    bool is_common = identity.functions == 0 || glob_matches("main", identity.innermost.function);
    if (identity.innermost.file) {
        add_term(&rule, "file", file_name_of(identity.innermost.file));
    } else if (is_common && process->program) {
        add_term(&rule, "program", process_title(process));
    }
    return text_chars(&rule);
}

static void put_comment(FILE *file, const char *comment) {
    struct text text = {0};
    text_add(&text, "%.*s%s", COMMENT_LONGEST, comment, strlen(comment) > COMMENT_LONGEST ? "..." : "");
    fprintf(file, "# %s\n", text_chars(&text));
}

static void put_rule(struct baseline *baseline, const struct finding *finding, const char *rule) {
    if (map_count_up(&baseline->written, hash_text(HASH_START, rule)) > 1) return;
    if (baseline->rules == SUPPRESSIONS_MAX) {
        baseline->left_out++;
        return;
    }
    baseline->rules++;
    fputc('\n', baseline->file);
    put_comment(baseline->file, scratch_printf("%s: %s", severity_name(finding->severity), finding->message));
    put_comment(baseline->file, scratch_printf("at %s", stack_text_place(finding_place(finding))));
    fprintf(baseline->file, "%s\n", rule);
}

static void put_rules(const struct entry *entry, const struct finding *finding, void *data) {
    if (entry->severity == SEVERITY_NOTE) return;
    if (!identity_is_id(finding->id)) {
        say("warning: the baseline leaves out a finding whose id, %s, is not one of cudacheck's", finding->id);
        return;
    }
    for (const struct sighting *sighting = entry->sightings; sighting; sighting = sighting->next) {
        put_rule(data, finding, rule_for(finding, sighting->process));
    }
}

void baseline_write(FILE *file, const struct verdict *verdict) {
    const char *old = verdict->request->rules_text;
    struct baseline baseline = {
        .file = file, .rules = verdict->tally->rules->count, .left_out = verdict->tally->findings.dropped};
    fputs(*old ? old
               : "# Findings that are accepted for now: cudacheck --suppress=THIS_FILE. Delete a rule once its bug is "
                 "fixed.\n",
          file);
    if (*old && old[strlen(old) - 1] != '\n') fputc('\n', file);
    merge_visit(&verdict->tally->findings, put_rules, &baseline);
    if (baseline.left_out)
        say("warning: the baseline has no room for %s", text_counted(baseline.left_out, "finding", "findings"));
    map_clear(&baseline.written);
}
