/* SARIF 2.1.0. The results are written one by one, since all of them might not fit in memory. */
#include <ctype.h>

#include "cli/fail.h"
#include "cli/fields.h"
#include "cli/formats.h"
#include "cli/project.h"
#include "cli/summary.h"
#include "report/kinds.h"
#include "util/hash.h"
#include "util/scratch.h"
#include "util/text.h"

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

enum { SUSPECTS_MAX = 8 };

struct log {
    FILE *file;
    const struct verdict *verdict;
    size_t results;
    struct name_list kinds;
    struct map times_by_id;
};

static json_t *string(const char *text) { return must(json_string(text_as_utf8(text))); }

/* A lone brace would start a placeholder, and brackets before a parenthesis a link. */
static const char *plain(const char *text) {
    struct text escaped = {0};
    for (const char *at = text; *at; at++) {
        text_append(&escaped, at, 1);
        if (*at == '{' || *at == '}') text_append(&escaped, at, 1);
        if (starts_with(at, "](")) text_append(&escaped, " ", 1);
    }
    return text_chars(&escaped);
}

static json_t *message(const char *text) { return json_pack("{so}", "text", string(plain(text))); }

/* GitHub shows a related location only where the message links to it. */
static json_t *message_with_links(const char *text, json_t *related) {
    const char *lead = "See: ";
    struct text linked = {0};
    text_append(&linked, plain(text), strlen(plain(text)));
    FOR_EACH_ITEM(place, related) {
        text_add(&linked, "%s[", lead);
        const char *role = json_string_value(json_object_get(json_object_get(place, "message"), "text"));
        for (const char *at = role; *at; at++) {
            if (strchr("[]\\", *at)) text_append(&linked, "\\", 1);
            text_append(&linked, at, 1);
        }
        text_add(&linked, "](%ld)", field_index(place, "id"));
        lead = ", ";
    }
    return json_pack("{so}", "text", string(text_chars(&linked)));
}

static json_t *artifact(const char *path, bool is_in_project) {
    struct text uri = {0};
    if (!*path) path = "?"; /* as of a program that was started with an empty name */
    text_add(&uri, "%s", path[0] == '/' ? "file://" : "");
    for (const uint8_t *at = (const uint8_t *)path; *at; at++)
        text_add(&uri, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    return json_pack("{ss ss*}", "uri", text_chars(&uri), "uriBaseId", is_in_project ? "%SRCROOT%" : NULL);
}

/* GitHub refuses a result without a file, so the binary stands in where there are no lines. */
static json_t *location(struct source_line source, const struct process *process) {
    const char *binary = source.module ? file_name_of(source.module) : process_title(process);
    json_t *region = source.file && source.line > 0 ? json_pack("{si}", "startLine", source.line) : NULL;
    json_t *function = source.function
                           ? json_pack("[{so ss}]", "fullyQualifiedName", string(source.function), "kind", "function")
                           : NULL;
    return json_pack("{s{so so*} so*}", "physicalLocation", "artifactLocation",
                     artifact(source.file ? source.file : binary, source.is_in_project), "region", region,
                     "logicalLocations", function);
}

static void add_related(json_t *list, const struct log *log, const struct entry *entry, const struct stack *stack,
                        const char *role) {
    struct source_line source = project_line_of_stack(log->verdict->request->root, entry->process, stack);
    if (!source.file) return;
    json_t *related = location(source, entry->process);
    json_object_set_new(related, "id", json_integer((json_int_t)json_array_size(list) + 1));
    json_object_set_new(related, "message", message(role));
    json_array_append_new(list, related);
}

static json_t *related_locations(const struct log *log, const struct entry *entry, const struct finding *finding) {
    json_t *list = json_array();
    for (size_t i = 0; i < finding->launch_count && i < SUSPECTS_MAX; i++) {
        const struct blamed_launch *launch = &finding->launches[i];
        if (!finding->certain || launch->location.stack.count)
            add_related(list, log, entry, &launch->stack, finding->certain ? "launched" : "a suspect was launched");
        add_related(list, log, entry, &launch->graph_stack, "the graph was launched");
    }
    if (finding->launch_count) add_related(list, log, entry, &finding->stack, "first seen");
    for (size_t i = 0; i < finding->related_count; i++)
        add_related(list, log, entry, &finding->related[i].stack, finding->related[i].role);
    return list;
}

static json_t *properties(const struct entry *entry, const struct finding *finding) {
    json_t *tests = json_array();
    json_t *programs = json_array();
    for (const struct sighting *sighting = entry->sightings; sighting; sighting = sighting->next) {
        json_array_append_new(sighting->test[0] ? tests : programs, string(sighting_name(sighting)));
    }
    return json_pack(
        "{so ss* so* so so}", "id", string(finding->id), "cause", finding->likelihood ? NULL : finding->cause,
        "certain", finding->launch_count ? json_boolean(finding->certain) : NULL, "tests", tests, "programs", programs);
}

/* The first line must do by itself, since viewers show no more in a list. */
static const char *text_of(const struct entry *entry, const struct finding *finding, bool is_in_doubt) {
    const char *doubt = !is_in_doubt            ? ""
                        : finding->launch_count ? " (this line is only a suspect)"
                                                : " (it was only noticed at this line)";
    return scratch_printf("%s%s%s", summary_headline(finding), doubt, strchr(summary_entry(entry, finding), '\n'));
}

/* Two lines can share an id. GitHub reads no fingerprint but the second. */
static json_t *fingerprints(struct log *log, const char *id) {
    size_t times = map_count_up(&log->times_by_id, hash_text(HASH_START, id));
    const char *numbered = scratch_printf("%s:%zu", id, times);
    return json_pack("{so so}", "cudacheckId/v1", string(times > 1 ? numbered : id), "primaryLocationLineHash",
                     string(numbered));
}

static void put(FILE *file, const char *lead, json_t *value) {
    fputs(lead, file);
    json_dumpf(must(value), file, JSON_COMPACT);
    json_decref(value);
}

static void put_result(const struct entry *entry, const struct finding *finding, void *data) {
    struct log *log = data;
    const struct request *request = log->verdict->request;
    if (!verdict_shows(request, entry->severity)) return;
    name_list_add(&log->kinds, finding->kind);
    struct source_line source = project_line_of_finding(request->root, entry->process, finding);
    json_t *related = related_locations(log, entry, finding);
    put(log->file, log->results++ ? ",\n" : "\n",
        json_pack("{ss ss so s[o] so so so}", "ruleId", finding->kind, "level",
                  verdict_fails_on(request, entry->severity) ? "error" : severity_name(entry->severity), "message",
                  message_with_links(text_of(entry, finding, source.is_in_doubt), related), "locations",
                  location(source, entry->process), "relatedLocations", related, "partialFingerprints",
                  fingerprints(log, finding->id), "properties", properties(entry, finding)));
}

static json_t *rules_for(const struct name_list *seen) {
    json_t *rules = json_array();
    for (size_t i = 0; i < seen->count; i++) {
        const char *meaning = kinds_meaning(seen->names[i]) ?: seen->names[i];
        json_array_append_new(rules,
                              json_pack("{so so}", "id", string(seen->names[i]), "shortDescription", message(meaning)));
    }
    return rules;
}

void sarif_write(FILE *file, const struct verdict *verdict) {
    struct log log = {.file = file, .verdict = verdict};
    fputs("{\"$schema\":\"" SCHEMA "\",\"version\":\"2.1.0\",\"runs\":[{\"results\":[", file);
    merge_visit(&verdict->tally->findings, put_result, &log);
    put(file, "],\n\"tool\":",
        json_pack("{s{ss ss so}}", "driver", "name", "cudacheck", "version", CUDACHECK_VERSION, "rules",
                  rules_for(&log.kinds)));
    bool did_check = verdict->is_complete && (verdict->has_passed || verdict->has_checked_enough || log.results);
    put(file, ",\n\"invocations\":",
        json_pack("[{sb si s[{ss so}]}]", "executionSuccessful", did_check, "exitCode", verdict->status,
                  "toolExecutionNotifications", "level", did_check ? "note" : "error", "message",
                  message(summary_closing(verdict))));
    fputs("}]}\n", file);
    map_clear(&log.times_by_id);
}
