#include "cli/stray_dumps.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/api.h"
#include "core/scratch.h"
#include "dump/dump.h"
#include "dump/keeping.h"
#include "report/findings.h"
#include "report/next_step.h"
#include "stack/names.h"

static void report(const char *path, long pid) {
    struct dump dump = dump_read(path);
    struct finding finding = {.kind = "device-fault",
                              .severity = SEVERITY_ERROR,
                              .origin = {.pid = pid, .rank = -1},
                              .occasion = "in the dump of a process that ran unchecked, or was killed first"};
    dump.note.file = keeping_place(pid);
    dump.note.has_aborted = dump.is_whole;
    dump_tell(&dump, &finding);
    const char *error = dump.note.exception ? dump.note.exception : "the driver began a GPU core dump";
    if (dump.code) {
        finding.error.code = dump.code;
        finding.error.name = api_code_name(&api_functions[API_cudaFree_13], dump.code);
        finding.error.text = error;
        error = scratch_printf("%s (%d), %s", finding.error.name, dump.code, error);
    }
    const char *kernel = finding.certain ? names_shortened(finding.launches[0].kernel) : NULL;
    finding.message = scratch_printf("%s%s faulted: %s", kernel ? "kernel " : "a kernel", kernel ? kernel : "", error);
    finding.hint = next_step_sanitizer(&finding, dump_kernel(&dump), "PROGRAM");
    findings_read_rules();
    findings_add(&finding, (uint64_t)pid);
    keeping_put_away(path, dump.note.file);
}

/* The library's way to write records takes over jansson's memory, and so runs in a process of its own. */
static bool report_in_child(const char *path, long pid) {
    pid_t child = fork();
    if (child == 0) {
        report(path, pid);
        _exit(0);
    }
    int status;
    bool has_reported = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    unlink(path);
    return has_reported;
}

bool stray_dumps_report(const char *folder) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    bool has_reported_all = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        long pid = strtol(name, NULL, 10);
        if (pid > 0) has_reported_all &= report_in_child(scratch_printf("%s/%s", folder, name), pid);
        free(entries[i]);
    }
    if (count >= 0) free(entries);
    return has_reported_all;
}
