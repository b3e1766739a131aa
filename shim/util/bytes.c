#include "util/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int bytes_map(struct bytes *bytes, const char *path) {
    struct stat status;
    *bytes = (struct bytes){0};
    if (stat(path, &status) != 0) return errno;
    if (!S_ISREG(status.st_mode)) return EINVAL; /* opening a pipe would wait for its writer */
    if (status.st_size == 0) return 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return errno;
    /* Under an emulator, the name /proc/self/exe and its descriptor are different files. */
    void *start = fstat(fd, &status) == 0 ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    int error = start == MAP_FAILED ? errno : 0;
    close(fd);
    if (!error) *bytes = (struct bytes){start, status.st_size};
    return error;
}

void bytes_unmap(struct bytes bytes) {
    if (bytes.start) munmap((void *)bytes.start, bytes.size);
}
