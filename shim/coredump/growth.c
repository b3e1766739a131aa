#include "coredump/growth.h"

#include <sys/stat.h>

bool growth_goes_on(struct growth *growth, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    if (growth->size != status.st_size || growth->seen_at == 0) {
        growth->seen_at = seconds_now();
        growth->size = status.st_size;
    }
    return seconds_now() - growth->seen_at < DUMP_TIMEOUT_SECONDS;
}
