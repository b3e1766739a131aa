#include "cli/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/fail.h"
#include "process/coverage.h"
#include "report/coverage_text.h"
#include "report/finding_text.h"
#include "util/scratch.h"
#include "util/text.h"

enum { SIGHTINGS_SHOWN = 6, UNUSED_RULES_SHOWN = 100 };

PRINTF_LIKE(2, 3) static void add_message(struct text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *line = text_message("", format, args);
    text_append(text, line, strlen(line));
    va_end(args);
}

const char *summary_headline(const struct finding *finding) {
    struct text text = {0};
    text_add(&text, "%s", finding->message);
    if (finding->why) text_add(&text, ": %s", finding->why);
    if (finding->likelihood && finding->cause) text_add(&text, " [%s: %s]", finding->likelihood, finding->cause);
    return text_chars(&text);
}

static void add_sightings(struct text *text, const struct entry *entry) {
    const struct sighting *sighting = entry->sightings;
    if (entry->sighting_count == 1) return;
    text_add(text, "  from");
    for (size_t shown = 0; sighting && shown < SIGHTINGS_SHOWN; shown++, sighting = sighting->next) {
        text_add(text, "%s %s", shown ? "," : "", sighting_name(sighting));
    }
    if (sighting)
        text_add(text, " and %s%zu more", entry->has_more_sightings ? "over " : "",
                 entry->sighting_count - SIGHTINGS_SHOWN);
    text_end_line(text);
}

const char *summary_entry(const struct entry *entry, const struct finding *finding) {
    struct text text = {0};
    const char *own = finding_text(finding, (struct text_style){0});
    text_append(&text, own, strlen(own));
    add_sightings(&text, entry);
    if (entry->ranks.count > 1) finding_text_line(&text, "on %s", rank_set_text(&entry->ranks));
    if (entry->processes > max_u64(entry->ranks.count, 1)) {
        finding_text_line(&text, "also in %s", text_counted(entry->processes - 1, "other process", "other processes"));
    }
    if (entry->repeats) finding_text_line(&text, "seen %" PRIu64 " times", entry->processes + entry->repeats);
    return text_chars(&text);
}

static void add_checked(struct text *text, const struct tally *tally) {
    const char *layers = tally->layers.count ? scratch_printf(" (%s)", name_list_text(&tally->layers)) : "";
    const char *mode = !tally->any_in_sync_mode       ? ""
                       : tally->any_outside_sync_mode ? ", with sync mode set for some"
                                                      : ", in sync mode";
    const char *processes = text_counted(tally->processes, "process", "processes");
    if (tally->processes > 0 && tally->summaries == 0) {
        add_message(text, "checked: an unknown number of calls%s, in %s", mode, processes);
    } else {
        add_message(text, "checked: the results of %s%s and %s%s, in %s", text_counted(tally->calls, "call", "calls"),
                    layers, text_counted(tally->launches, "launch", "launches"), mode, processes);
    }
    struct text checks = {0};
    for (size_t i = 0; i < tally->checks.count; i++) {
        bool in_all = tally->checks.times[i] == tally->processes;
        text_add(&checks, "%s%s%s", i ? ", " : "", tally->checks.names[i], in_all ? "" : " (in some processes)");
    }
    if (checks.length) add_message(text, "checks that were on: %s", text_chars(&checks));
    struct kernel_coverage kernels = kernel_tally_coverage(&tally->kernels);
    if ((tally->kernels.is_asked_for && tally->summaries) || kernels.checked || kernels.unchecked)
        coverage_text_kernels(text, "cudacheck: ", &kernels);
    const char *filled = finding_text_filled(tally->filled_fresh, tally->filled_freed);
    if (filled) add_message(text, "%s", filled);
}

static void add_gaps(struct text *text, const struct tally *tally, bool of_pools) {
    for (size_t i = 0; i < tally->gap_reasons.count; i++) {
        const char *what = name_list_text(&tally->gaps[i]);
        if ((strstr(what, INSIDE_POOL) != NULL) == of_pools)
            add_message(text, "not checked: %s",
                        finding_text_gap(what, tally->gap_reasons.names[i], tally->dropped[i]));
    }
}

static void add_unchecked(struct text *text, const struct verdict *verdict) {
    const struct tally *tally = verdict->tally;
    if (tally->has_retries) add_message(text, "not counted: allocations that failed and seem to have been retried");
    if (tally->unfinished.count) {
        add_message(text,
                    "not counted: process %s left no summary (killed, crashed, replaced by exec or still running)",
                    name_list_text(&tally->unfinished));
    }
    add_gaps(text, tally, false);
    if (tally->gap_reasons.has_more) add_message(text, "not checked: more, for other reasons");
    if (verdict->missing_ranks) {
        add_message(text, "not checked: %s: missing from the reports (no CUDA call, or %s)", verdict->missing_ranks,
                    verdict->request->merges ? "a file was not given" : "on another host");
    }
}

static void add_unused_rules(struct text *text, const struct verdict *verdict) {
    size_t unused = 0;
    for (const struct rule *rule = verdict->tally->rules->first; rule; rule = rule->next) {
        if (rule->has_matched || ++unused > UNUSED_RULES_SHOWN) continue;
        add_message(text, "unused rule: %s:%zu matched nothing: %s", file_name_of(verdict->request->rules_path),
                    rule->line, rule->text);
    }
    if (unused > UNUSED_RULES_SHOWN) add_message(text, "%zu more rules matched nothing", unused - UNUSED_RULES_SHOWN);
}

const char *summary_closing(const struct verdict *verdict) {
    struct text text = {0};
    add_gaps(&text, verdict->tally, true);
    uint64_t dropped = verdict->tally->findings.dropped;
    if (dropped)
        add_message(&text, "not listed, for lack of room: %s",
                    text_counted(dropped, "later finding", "later findings"));
    add_checked(&text, verdict->tally);
    add_unchecked(&text, verdict);
    if (verdict->is_complete) add_unused_rules(&text, verdict);
    add_message(&text, "%s", verdict->text);
    return text_chars(&text);
}

struct printing {
    const struct verdict *verdict;
    bool has_title;
};

static void print_entry(const struct entry *entry, const struct finding *finding, void *data) {
    struct printing *printing = data;
    const struct request *request = printing->verdict->request;
    bool is_reason = verdict_fails_on(request, entry->severity) && !printing->verdict->has_program_failed;
    if (!verdict_shows(request, entry->severity) || !(entry->is_news || is_reason)) return;
    if (!printing->has_title && !request->merges) say("summary of %s", request->words[0]);
    printing->has_title = true;
    fputs(summary_entry(entry, finding), stderr);
}

void summary_print(const struct verdict *verdict) {
    merge_visit(&verdict->tally->findings, print_entry, &(struct printing){.verdict = verdict});
    fputs(summary_closing(verdict), stderr);
}
