/* JUnit XML, within Jenkins's schema. That lets a test case carry no file or line, so these open its message. */
#include "cli/formats.h"
#include "cli/project.h"
#include "cli/summary.h"
#include "report/finding_text.h"
#include "util/hash.h"
#include "util/path.h"
#include "util/scratch.h"
#include "util/text.h"

struct suite {
    FILE *file;
    const struct verdict *verdict;
    struct map times_named;
};

/* Takes what text_add has made. XML also bars U+FFFE and U+FFFF. */
static void put_escaped(FILE *file, const char *text) {
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe) {
            fprintf(file, "\\xef\\xbf\\x%02x", *(at += 2));
        } else if (strchr("<>&\"", *at)) {
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : *at == '&' ? "&amp;" : "&quot;", file);
        } else {
            fputc(*at, file);
        }
    }
}

static void put_attribute(FILE *file, const char *name, const char *value) {
    struct text text = {0};
    text_add(&text, "%s", value);
    fprintf(file, " %s=\"", name);
    put_escaped(file, text_chars(&text));
    fputc('"', file);
}

/* Viewers show one case for each name, so a repeated name is numbered. */
static void open_case(struct suite *suite, const char *group, const char *name) {
    uint64_t key = hash_text(hash_text(HASH_START, group), name);
    size_t times = map_count_up(&suite->times_named, key);
    fputs("    <testcase", suite->file);
    put_attribute(suite->file, "classname", group);
    put_attribute(suite->file, "name", times > 1 ? scratch_printf("%s (%zu)", name, times) : name);
    fputs(" time=\"0\">\n", suite->file);
}

static void put_result(FILE *file, const char *element, const char *type, const char *message, const char *body) {
    fprintf(file, "      <%s", element);
    if (type) put_attribute(file, "type", type);
    put_attribute(file, "message", message);
    fputc('>', file);
    put_escaped(file, body);
    fprintf(file, "</%s>\n", element);
}

static const char *place_text(const struct suite *suite, const struct entry *entry, const struct finding *finding) {
    struct source_line source = project_line_of_finding(suite->verdict->request->root, entry->process, finding);
    const char *doubt = !source.is_in_doubt ? "" : finding->launch_count ? " (a suspect)" : " (where it was noticed)";
    return source.file ? scratch_printf("%s:%d%s: ", source.file, source.line, doubt) : "";
}

static void put_cases(const struct entry *entry, const struct finding *finding, void *data) {
    struct suite *suite = data;
    if (entry->severity == SEVERITY_NOTE) return;
    bool fails = verdict_fails_on(suite->verdict->request, entry->severity);
    const char *message = scratch_printf("%s%s", place_text(suite, entry, finding), summary_headline(finding));
    const char *details = summary_entry(entry, finding);
    for (const struct sighting *sighting = entry->sightings; sighting; sighting = sighting->next) {
        struct scratch_mark mark = scratch_mark();
        struct text body = {0};
        text_add(&body, "%s", message);
        text_end_line(&body);
        text_append(&body, details, strlen(details));
        if (sighting->process->command[0]) finding_text_line(&body, "command: %s", sighting->process->command);
        open_case(suite, scratch_printf("cudacheck.%s", process_title(sighting->process)), sighting_name(sighting));
        put_result(suite->file, fails ? "failure" : "skipped", fails ? finding->kind : NULL,
                   fails ? message : scratch_printf("warning: %s", message), text_chars(&body));
        fputs("    </testcase>\n", suite->file);
        scratch_rewind(mark);
    }
}

struct counts {
    size_t failures, skipped, errors, passes;
};

/* Where no finding fails, one more case stands for the run, so that the file never passes when the wrapper did not. */
static struct counts count_cases(const struct verdict *verdict) {
    const struct merge *findings = &verdict->tally->findings;
    struct counts counts = {0};
    for (size_t i = 0; i < findings->count && findings->entries[i]->severity != SEVERITY_NOTE; i++) {
        const struct entry *entry = findings->entries[i];
        *(verdict_fails_on(verdict->request, entry->severity) ? &counts.failures : &counts.skipped) +=
            entry->sighting_count;
    }
    if (!counts.failures) ++*(verdict->has_passed ? &counts.passes : &counts.errors);
    return counts;
}

void junit_write(FILE *file, const struct verdict *verdict) {
    struct suite suite = {.file = file, .verdict = verdict};
    struct counts counts = count_cases(verdict);
    const char *closing = summary_closing(verdict);
    char now[32];
    strftime(now, sizeof now, "%FT%T", gmtime(&(time_t){time(NULL)}));
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"cudacheck\" package=\"cudacheck\" id=\"0\" timestamp=\"%s\" time=\"0\" tests=\"%zu\""
            " failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
            now, counts.failures + counts.skipped + counts.errors + counts.passes, counts.failures, counts.errors,
            counts.skipped);
    put_attribute(file, "hostname", path_host());
    fputs(">\n    <properties/>\n", file);
    merge_visit(&verdict->tally->findings, put_cases, &suite);
    if (!counts.failures) {
        open_case(&suite, "cudacheck", verdict->request->merges ? "report" : file_name_of(verdict->request->words[0]));
        if (counts.errors) put_result(file, "error", "cudacheck", verdict->text, closing);
        fputs("    </testcase>\n", file);
    }
    fputs("    <system-out/>\n    <system-err>", file);
    put_escaped(file, closing);
    fputs("</system-err>\n  </testsuite>\n</testsuites>\n", file);
    map_clear(&suite.times_named);
}
