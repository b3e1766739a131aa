#include "coredump/dump_files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/settings.h"
#include "report/output.h"
#include "util/path.h"
#include "util/scratch.h"

/* In containers every run can have the same host and process id. */
const char *dump_files_place(long pid) {
    char folder[PATH_MAX];
    if (!settings()->keep_dump || !path_expand(settings()->keep_dump, folder)) return NULL;
    const char *place;
    int number = 0;
    do {
        place = scratch_printf("%s%s%s.%ld%s.nvcudmp", folder, path_is_folder(folder) ? "" : "/", path_host(), pid,
                               number ? scratch_printf(".%d", number) : "");
        number++;
    } while (access(place, F_OK) == 0);
    return place;
}

void dump_files_put_away(const char *dump, const char *place) {
    if (place && rename(dump, place) != 0) output_warning("cannot keep the dump as %s: %s", place, strerror(errno));
    unlink(dump);
}

bool growth_goes_on(struct growth *growth, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    if (growth->size != status.st_size || growth->seen_at == 0) {
        growth->seen_at = seconds_now();
        growth->size = status.st_size;
    }
    return seconds_now() - growth->seen_at < DUMP_TIMEOUT_SECONDS;
}
