#include "cli/summary.h"

#include <stdio.h>

#include "cli/fail.h"
#include "core/scratch.h"
#include "core/text.h"

enum { NAMES_SHOWN = 6 };

static const char *counted(uint64_t count, const char *one, const char *many) {
    struct text text = {0};
    text_add_count(&text, count, one, many);
    return text_chars(&text);
}

static void add_to_list(struct text *list, size_t index, size_t total, const char *name) {
    if (index < NAMES_SHOWN) text_add(list, "%s%s", index ? ", " : "", name);
    if (index == NAMES_SHOWN) text_add(list, " and %zu more", total - NAMES_SHOWN);
}

static const char *keys_of(json_t *object) {
    struct text list = {0};
    size_t index = 0;
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) add_to_list(&list, index++, json_object_size(object), key);
    return text_chars(&list);
}

static void print_findings(const struct tally *tally) {
    const char *place;
    json_t *finding;
    json_object_foreach(tally->findings, place, finding) {
        const char *id = json_string_value(json_object_get(finding, "id"));
        double processes = json_number_value(json_object_get(finding, "processes"));
        double times = json_number_value(json_object_get(tally->counts, id));
        fputs(json_string_value(json_object_get(finding, "text")), stderr);
        if (processes > 1)
            fprintf(stderr, "  also in %s\n", counted((uint64_t)processes - 1, "other process", "other processes"));
        if (times > processes) fprintf(stderr, "  this id was seen %.0f times\n", times);
    }
}

static void print_checked(const struct tally *tally) {
    const char *layers = json_object_size(tally->layers) ? scratch_printf(" (%s)", keys_of(tally->layers)) : "";
    const char *strict = !tally->any_strict ? "" : tally->all_strict ? ", in strict mode" : ", some in strict mode";
    const char *processes = counted(tally->processes, "process", "processes");
    if (tally->processes > 0 && json_array_size(tally->unfinished) == tally->processes) {
        say("checked: an unknown number of calls%s, in %s", strict, processes);
        return;
    }
    say("checked: the results of %s%s and %s%s, in %s", counted(tally->calls, "call", "calls"), layers,
        counted(tally->launches, "launch", "launches"), strict, processes);
}

static void print_checks(const struct tally *tally) {
    struct text list = {0};
    const char *check;
    json_t *processes;
    json_object_foreach(tally->checks, check, processes) {
        bool in_all = json_number_value(processes) == (double)tally->processes;
        text_add(&list, "%s%s%s", list.length ? ", " : "", check, in_all ? "" : " (in some processes)");
    }
    if (list.length) say("memory checks: %s", text_chars(&list));
}

static void print_unchecked(const struct tally *tally) {
    size_t index;
    json_t *item;
    struct text names = {0};
    json_array_foreach(tally->unfinished, index, item) {
        add_to_list(&names, index, json_array_size(tally->unfinished), json_string_value(item));
    }
    if (names.length) {
        say("not counted: process %s left no summary (killed, crashed, replaced by exec or still running)",
            text_chars(&names));
    }
    const char *reason;
    json_object_foreach(tally->gaps, reason, item) say("not checked: %s: %s", keys_of(item), reason);
}

static const char *why_unchecked(const struct tally *tally, const struct request *request) {
    if (request->options.disable) return "checking is disabled";
    return tally->processes ? "no process got a CUDA context" : "no CUDA call was seen";
}

static int give_verdict(const struct tally *tally, const struct request *request, struct outcome outcome) {
    const char *errors = tally->errors ? counted(tally->errors, "error", "errors") : "no errors";
    if (tally->warnings) errors = scratch_printf("%s and %s", errors, counted(tally->warnings, "warning", "warnings"));
    if (tally->is_incomplete) {
        say("failed: a process could not report, so errors may be missing (a full TMPDIR, or a limit on files?)");
        return STATUS_WRAPPER_FAILED;
    }
    if (outcome.signal) {
        say("failed: the program was ended by signal %d (%s); found %s", outcome.signal, strsignal(outcome.signal),
            errors);
    } else if (outcome.status) {
        say("failed: the program exited with status %d; found %s", outcome.status, errors);
    } else if (tally->errors) {
        say("failed: %s", errors);
        return options_error_status(&request->options);
    } else if (tally->has_context) {
        say("passed: %s", errors);
    } else if (request->allow_no_cuda) {
        say("passed, as --allow-no-cuda asks: %s", why_unchecked(tally, request));
    } else {
        say("failed: too little was checked: %s; if that is expected, add --allow-no-cuda",
            why_unchecked(tally, request));
        return STATUS_UNCHECKED;
    }
    return outcome.status;
}

int summary_print(const struct tally *tally, const struct request *request, struct outcome outcome) {
    if (json_object_size(tally->findings)) say("summary of %s", request->command[0]);
    print_findings(tally);
    print_checked(tally);
    print_checks(tally);
    print_unchecked(tally);
    return give_verdict(tally, request, outcome);
}
