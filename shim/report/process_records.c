#include "report/process_records.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "process/counters.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "report/coverage_text.h"
#include "report/finding_text.h"
#include "report/findings.h"
#include "report/identity.h"
#include "report/output.h"
#include "report/rank.h"
#include "report/record.h"
#include "report/this_process.h"
#include "util/text.h"

static json_t *command_json(const char *const *words, size_t count) {
    json_t *command = count ? json_array() : NULL;
    for (size_t i = 0; i < count; i++) json_array_append_new(command, record_text(words[i]));
    return command;
}

static void set_rank(json_t *record) {
    struct rank rank = rank_of_process();
    if (rank.world_size >= 0) record_set(record, "world_size", json_integer(rank.world_size));
    if (rank.job[0]) record_set_text(record, "job", rank.job);
    if (rank.local_rank < 0 || rank.local_size < 0) return;
    record_set(record, "local_rank", json_integer(rank.local_rank));
    record_set(record, "local_size", json_integer(rank.local_size));
}

static json_t *checks_json(unsigned checks) {
    json_t *names = checks ? json_array() : NULL;
    for (int bit = 0; bit < CHECK_COUNT; bit++) {
        if (checks >> bit & 1) json_array_append_new(names, json_string(check_table[bit].name));
    }
    return names;
}

static json_t *option_json(const struct option_info *option) {
    const void *value = option_value(settings(), option);
    switch (option->type) {
    case TYPE_SWITCH:
        return json_boolean(*(const bool *)value);
    case TYPE_SECONDS:
        return json_real(*(const double *)value);
    case TYPE_BLAME:
        return json_string(blame_names[*(const enum blame *)value]);
    case TYPE_HALT:
        return *(const enum halt *)value == HALT_ABORT ? json_string("abort") : json_boolean(*(const enum halt *)value);
    case TYPE_CHECKS:
        return checks_json(*(const unsigned *)value);
    case TYPE_SIZE:
        return *(const uint64_t *)value == SIZE_UNSET ? NULL : record_unsigned(*(const uint64_t *)value);
    case TYPE_ALIGNMENT:
    case TYPE_STATUS:
        return *(const int *)value == STATUS_UNSET ? NULL : json_integer(*(const int *)value);
    default:
        return *(const char *const *)value ? record_text(*(const char *const *)value) : NULL;
    }
}

static void warn_of_bad_settings(void) {
    static bool warned; /* a forked child inherits it */
    for (const struct settings_problem *bad = settings_problems(); bad && !warned; bad = bad->next) {
        if (bad->option) {
            output_warning("ignoring %s: it takes %s", bad->assignment, option_accepts(bad->option));
        } else {
            output_warning("ignoring %s: there is no such option (see cudacheck --help)", bad->assignment);
        }
    }
    if (settings_lack_dumps() && !warned)
        output_warning("CUDACHECK_BLAME=dump needs the wrapper, as in cudacheck --blame=dump PROGRAM; using progress");
    warned = true;
}

void process_write_start(void) {
    warn_of_bad_settings();
    findings_read_suppressions();
    size_t word_count;
    const char *const *words = this_process_read_command(&word_count);
    if (!output_wants_records()) return;
    char folder[PATH_MAX];
    json_t *record = record_new("start");
    json_t *options = json_object();
    for (size_t i = 0; i < OPTION_COUNT; i++) record_set(options, option_table[i].name, option_json(&option_table[i]));
    record_set_text(record, "version", CUDACHECK_VERSION);
    record_set(record, "command", command_json(words, word_count));
    record_set_text(record, "cwd", getcwd(folder, sizeof folder));
    record_set(record, "options", options);
    set_rank(record);
    record_set(record, "time", record_time());
    record_write(record);
}

static void add_count(json_t *counts, const char *key, uint64_t count) {
    record_set(counts, key, json_integer(json_integer_value(json_object_get(counts, key)) + (json_int_t)count));
}

static void set_counts(json_t *record) {
    json_t *counts = json_object();
    json_t *repeats = json_object();
    for (const struct finding_tally *tally = findings_tallies(); tally; tally = tally->next) {
        if (tally->is_suppressed || !tally->count) continue;
        add_count(counts, tally->id, tally->count);
        if (tally->count > 1) add_count(repeats, identity_place_text(tally->place), tally->count - 1);
    }
    record_set(record, "counts", counts);
    record_set(record, "repeats", repeats);
}

static json_t *filled_json(void) {
    json_t *names = json_array();
    for (enum filled memory = 0; memory < FILL_COUNT; memory++) {
        if (coverage_fill_name(memory)) json_array_append_new(names, json_string(coverage_fill_name(memory)));
    }
    return names;
}

static json_t *kernels_json(void) {
    struct kernel_coverage coverage = kernel_coverage();
    json_t *busiest = json_array();
    for (size_t i = 0; i < BUSIEST_KERNELS && coverage.busiest[i].launches; i++) {
        json_t *kernel = json_object();
        record_set_text(kernel, "kernel", coverage.busiest[i].kernel);
        record_set(kernel, "launches", record_unsigned(coverage.busiest[i].launches));
        record_set_text(kernel, "reason", coverage.busiest[i].reason);
        json_array_append_new(busiest, kernel);
    }
    json_t *kernels = json_object();
    record_set(kernels, "checked", record_unsigned(coverage.checked));
    record_set(kernels, "unchecked", record_unsigned(coverage.unchecked));
    record_set(kernels, "busiest", busiest);
    return kernels;
}

static json_t *coverage_json(void) {
    json_t *layers = json_array();
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        if (coverage_has_layer(layer)) json_array_append_new(layers, json_string(coverage_layer_name(layer)));
    }
    size_t count;
    const struct gap *gaps = coverage_gaps(&count);
    json_t *unchecked = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *gap = json_object();
        record_set_text(gap, "what", gaps[i].what);
        record_set_text(gap, "reason", gaps[i].reason);
        if (gaps[i].count) record_set(gap, "count", record_unsigned(gaps[i].count));
        json_array_append_new(unchecked, gap);
    }
    json_t *coverage = json_object();
    record_set(coverage, "layers", layers);
    record_set(coverage, "filled", filled_json());
    record_set(coverage, "unchecked", unchecked);
    if (options_check_in_kernels(settings())) record_set(coverage, "kernels", kernels_json());
    return coverage;
}

static void write_summary_record(void) {
    json_t *record = record_new("summary");
    record_set(record, "calls", record_unsigned(counter_total(COUNTER_CALLS)));
    record_set(record, "launch_count", record_unsigned(counter_total(COUNTER_LAUNCHES)));
    record_set(record, "contexts", record_unsigned(counter_total(COUNTER_CONTEXTS)));
    record_set(record, "errors", record_unsigned(findings_distinct(SEVERITY_ERROR)));
    record_set(record, "warnings", record_unsigned(findings_distinct(SEVERITY_WARNING)));
    record_set(record, "notes", record_unsigned(findings_distinct(SEVERITY_NOTE)));
    record_set(record, "suppressed", record_unsigned(findings_suppressed()));
    record_set_text(record, "blame", blame_names[coverage_blame(settings()->blame)]);
    set_counts(record);
    record_set(record, "coverage", coverage_json());
    record_write(record);
}

static void add_gaps(struct text *text, bool of_pools) {
    size_t count;
    const struct gap *gaps = coverage_gaps(&count);
    for (const struct gap *gap = gaps; gap < gaps + count; gap++) {
        if (of_pools != (strstr(gap->what, INSIDE_POOL) != NULL) || !(of_pools || gap->count || settings()->verbose))
            continue;
        finding_text_line(text, "not checked: %s", finding_text_gap(gap->what, gap->reason, gap->count));
    }
}

static void write_summary_text(void) {
    struct text text = {0};
    uint64_t errors = findings_distinct(SEVERITY_ERROR);
    text_add(&text, "cudacheck: process %d (%s): ", getpid(), program_invocation_short_name);
    text_add_count(&text, errors, "error", "errors");
    if (findings_error_events() > errors) text_add(&text, " (%" PRIu64 " with repeats)", findings_error_events());
    if (findings_distinct(SEVERITY_WARNING)) {
        text_add(&text, settings()->verbose ? ", " : " and ");
        text_add_count(&text, findings_distinct(SEVERITY_WARNING), "warning", "warnings");
    }
    if (settings()->verbose) {
        text_add(&text, " and ");
        text_add_count(&text, findings_distinct(SEVERITY_NOTE), "note", "notes");
    }
    if (findings_suppressed()) text_add(&text, ", with %" PRIu64 " suppressed,", findings_suppressed());
    text_add(&text, " in ");
    text_add_count(&text, counter_total(COUNTER_CALLS), "call", "calls");
    text_add(&text, " and ");
    text_add_count(&text, counter_total(COUNTER_LAUNCHES), "launch", "launches");
    enum blame blame = coverage_blame(settings()->blame);
    if (settings()->verbose || blame != settings()->blame) text_add(&text, "; blame by %s", blame_names[blame]);
    text_end_line(&text);
    add_gaps(&text, true);
    struct kernel_coverage kernels = kernel_coverage();
    if (options_check_in_kernels(settings())) coverage_text_kernels(&text, "  ", &kernels);
    const char *filled = finding_text_filled(coverage_fill_name(FILL_FRESH), coverage_fill_name(FILL_FREED));
    if (filled) finding_text_line(&text, "%s", filled);
    add_gaps(&text, false);
    output_text(text_chars(&text));
}

void process_write_summary(void) {
    if (output_wants_records()) write_summary_record();
    bool wrapper_sums_up = settings_collect_paths() && !settings()->log;
    if (settings()->verbose || (findings_distinct(SEVERITY_ERROR) && !wrapper_sums_up)) write_summary_text();
}

void process_write_exec(bool has_failed) {
    if (!output_wants_records()) return;
    json_t *record = record_new("exec");
    record_set(record, "failed", json_boolean(has_failed));
    record_set(record, "contexts", record_unsigned(counter_total(COUNTER_CONTEXTS)));
    record_set(record, "coverage", coverage_json());
    record_write(record);
}
