#include "process/preloadable.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "arch/abi.h"

static bool can_run(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static const char *search_path(void) { return getenv("PATH") ?: "/bin:/usr/bin"; }

size_t preloadable_search_size(const char *name) {
    size_t longest = 0;
    for (const char *folder = search_path(); *folder; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        longest = max_u64(longest, length);
        folder += length;
    }
    return min_u64(longest + strlen(name) + 2, PATH_MAX);
}

const char *preloadable_search(const char *name, char *found, size_t size) {
    if (strchr(name, '/')) return name;
    for (const char *folder = search_path();; folder++) {
        size_t length = strcspn(folder, ":");
        if (length + 1 + strlen(name) < size) {
            char *end = mempcpy(found, folder, length);
            if (length) *end++ = '/';
            memcpy(end, name, strlen(name) + 1);
            if (can_run(found, &(struct stat){0})) return found;
        }
        folder += length;
        if (!*folder) return NULL;
    }
}

bool preloadable_exists(const char *name, bool searches) {
    char found[searches ? preloadable_search_size(name) : 1];
    const char *path = searches ? preloadable_search(name, found, sizeof found) : name;
    return path && (access(path, F_OK) == 0 || errno != ENOENT);
}

static const char *privilege_of(const char *path, const struct stat *status) {
    const char *privilege = NULL;
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0) {
        privilege = "it has capabilities, so it ignores LD_PRELOAD";
    }
    if ((status->st_mode & S_ISGID) && status->st_gid != getgid()) privilege = "it is setgid, so it ignores LD_PRELOAD";
    if ((status->st_mode & S_ISUID) && status->st_uid != getuid()) privilege = "it is setuid, so it ignores LD_PRELOAD";
    struct statvfs mount;
    if (!privilege || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) return NULL;
    return statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID) ? NULL : privilege;
}

static bool lacks_loader(int fd, const Elf64_Ehdr *header) {
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header->e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment || segment.p_type == PT_INTERP) return false;
    }
    return header->e_phnum > 0;
}

const char *preloadable_obstacle(const char *path) {
    struct stat status;
    if (!can_run(path, &status)) return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return privilege_of(path, &status);
    Elf64_Ehdr header;
    const char *obstacle = NULL;
    if (read(fd, &header, sizeof header) == sizeof header && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
        bool is_loader = starts_with(file_name_of(path), "ld-") || strcmp(file_name_of(path), "ld.so") == 0;
        if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != CPU_ELF_MACHINE) {
            obstacle = "it is no " CPU_NAME " program";
        } else if (!is_loader && lacks_loader(fd, &header)) {
            obstacle = "it is linked statically, so it ignores LD_PRELOAD";
        } else {
            obstacle = privilege_of(path, &status);
        }
    }
    close(fd);
    return obstacle;
}
