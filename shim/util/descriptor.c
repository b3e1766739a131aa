#include "util/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/hash.h"

enum { HIGH_DESCRIPTOR = 700 };

uint64_t descriptor_file(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? hash_mix(hash_mix(HASH_START, status.st_dev), status.st_ino) | 1 : 0;
}

int descriptor_move_aside(int fd) {
    int high = fcntl(fd, F_DUPFD_CLOEXEC, (int)min_u64(HIGH_DESCRIPTOR, getdtablesize() / 4 * 3));
    if (high < 0 && fd <= STDERR_FILENO) high = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (high < 0) return fd;
    close(fd);
    return high;
}
