#include "cli/stray_dumps.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/api.h"
#include "coredump/dump.h"
#include "coredump/dump_files.h"
#include "process/dump_variables.h"
#include "report/finding_json.h"
#include "report/finding_text.h"
#include "report/identity.h"
#include "report/next_step.h"
#include "report/output.h"
#include "report/record.h"
#include "stack/names.h"
#include "util/scratch.h"

static const char *message_for(const struct finding *finding) {
    const char *exception = finding->dump.exception;
    if (!exception) return "the driver began a GPU core dump, most likely as a kernel faulted";
    const char *culprit =
        finding->certain ? scratch_printf("kernel %s", names_shortened(finding->launches[0].kernel)) : "a kernel";
    const char *code = finding->error.name ? scratch_printf("%s (%d), ", finding->error.name, finding->error.code) : "";
    return scratch_printf("%s faulted: %s%s", culprit, code, exception);
}

static void write_finding(const struct dump *dump, long pid, struct suppressions *rules) {
    struct finding finding = {.kind = kinds_name(KIND_DEVICE_FAULT),
                              .severity = SEVERITY_ERROR,
                              .origin = {.pid = pid, .rank = -1},
                              .occasion = "in the dump of a process that ran unchecked, or was killed first"};
    dump_tell(dump, &finding);
    if (dump->code) {
        finding.error.code = dump->code;
        finding.error.name = api_code_name(&api_functions[API_cudaFree_13], dump->code);
        finding.error.text = dump->note.exception;
    }
    finding.message = message_for(&finding);
    finding.hint = next_step_sanitizer(&finding, dump_kernel(dump));
    identity_assign(&finding);
    bool is_suppressed = suppressions_match(rules, &finding);
    record_write(finding_json(&finding, is_suppressed ? "suppressed" : "finding"));
    if (!is_suppressed) output_text(finding_text(&finding, (struct text_style){.color = output_wants_color()}));
}

static void report(const char *path, long pid, struct suppressions *rules) {
    struct dump dump = dump_read(path);
    dump.note.file = dump_files_place(pid);
    dump.note.has_aborted = dump.is_whole;
    if (!dump_shows_no_fault(&dump) || !dump_variable_is_on(DUMP_ON_REQUEST)) write_finding(&dump, pid, rules);
    dump_files_put_away(path, dump.note.file);
}

/* A process that outlives the program may yet report its dump itself. */
static bool is_left_over(const char *path, pid_t pid) {
    struct growth growth = {0};
    while (growth_goes_on(&growth, path) && waitpid(pid, NULL, WNOHANG) <= 0 && kill(pid, 0) == 0)
        sleep_for(DUMP_NAP_SECONDS);
    return access(path, F_OK) == 0;
}

/* The library's way to write records takes over jansson's memory, and so runs in a process of its own. */
static bool report_in_child(const char *path, long pid, struct suppressions *rules) {
    pid_t child = fork();
    if (child == 0) {
        report(path, pid, rules);
        _exit(0);
    }
    int status;
    bool has_reported = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    unlink(path);
    return has_reported;
}

bool stray_dumps_report(const char *folder, struct suppressions *rules) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    bool has_reported_all = true;
    for (int i = 0; i < count; i++) {
        const char *path = scratch_printf("%s/%s", folder, entries[i]->d_name);
        pid_t pid = (pid_t)strtol(entries[i]->d_name, NULL, 10);
        if (pid > 0 && is_left_over(path, pid)) has_reported_all &= report_in_child(path, pid, rules);
        free(entries[i]);
    }
    if (count >= 0) free(entries);
    return has_reported_all;
}
