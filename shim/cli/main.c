/* cudacheck [flags] [--] program [arguments]
 * cudacheck report [flags] FILE_OR_FOLDER... */
#include <signal.h>
#include <unistd.h>

#include "cli/dumps.h"
#include "cli/environment.h"
#include "cli/fail.h"
#include "cli/files.h"
#include "cli/plugin.h"
#include "cli/stray_dumps.h"
#include "cli/summary.h"

static struct request request;
static struct suppressions rules;
static const char *records, *dumps;
static bool has_bad_rules;

static void complain_of_rule(const char *problem) {
    say("error: %s", problem);
    has_bad_rules = true;
}

static void read_rules(void) {
    request.rules_text = "";
    if (!request.options.suppress) return;
    request.rules_path = flags_expand(request.options.suppress);
    request.rules_text = suppressions_read(&rules, request.rules_path, complain_of_rule);
    if (has_bad_rules) _exit(STATUS_WRAPPER_FAILED);
}

/* The files come first: whoever reads stderr may be gone, or stalled. */
static int conclude(const struct tally *tally, struct outcome outcome) {
    struct verdict verdict = verdict_on(tally, &request, outcome);
    files_write(&verdict);
    if (outcome.start_error) {
        say("%s", verdict.text);
    } else {
        summary_print(&verdict);
    }
    return verdict.status;
}

static int conclude_run(struct outcome outcome) {
    bool has_lost_dump = dumps && !outcome.is_running && !stray_dumps_report(dumps, &rules);
    struct tally *tally = outcome.start_error ? tally_empty(&rules) : tally_collected(records, &request, &rules);
    if (has_lost_dump) tally->incomplete = "a process left a GPU core dump, which could not be reported";
    return conclude(tally, outcome);
}

static bool wants_restart(void) { return plugin_wants_restart(records); }

static int merge_reports(void) {
    int stopped_by;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const struct tally *tally = tally_saved(&request, &rules, &stopped_by);
    return conclude(tally,
                    (struct outcome){.status = stopped_by ? STATUS_SIGNALED + stopped_by : 0, .signal = stopped_by});
}

int main(int argc, char **argv) {
    request = flags_read(argc, argv);
    read_rules();
    if (!request.merges) records = environment_prepare(&request);
    if (!request.merges) dumps = dumps_arm(&request, records);
    files_prepare(&request);
    return request.merges ? merge_reports() : conclude_run(run_program(request.words, conclude_run, wants_restart));
}
