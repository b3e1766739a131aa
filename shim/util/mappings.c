#include "util/mappings.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WINDOW_BYTES = 2 * PATH_MAX };

static void read_line(char *line, uintptr_t address, struct mapping *mapping) {
    char *rest;
    if (address < strtoul(line, &rest, 16) || address >= strtoul(rest + 1, &rest, 16)) return;
    char rights[5] = "";
    int name_at = 0;
    sscanf(rest, "%4s %*s %*s %*s %n", rights, &name_at);
    *mapping = (struct mapping){rights[1] == 'w', strdup(rest + name_at)};
}

/* fopen takes the lock of all streams. exit and fflush(NULL) hold that, and can be waiting for this thread. */
bool mapping_at(uintptr_t address, struct mapping *mapping) {
    *mapping = (struct mapping){0};
    char *window = malloc(WINDOW_BYTES);
    int fd = window ? open("/proc/self/maps", O_RDONLY | O_CLOEXEC) : -1;
    for (ssize_t held = 0, got;
         fd >= 0 && !mapping->name && (got = read(fd, window + held, WINDOW_BYTES - held)) > 0;) {
        char *line = window;
        char *end = window + held + got;
        for (char *newline; !mapping->name && (newline = memchr(line, '\n', end - line)); line = newline + 1) {
            *newline = '\0';
            read_line(line, address, mapping);
        }
        held = end - line;
        memmove(window, line, held);
    }
    if (fd >= 0) close(fd);
    free(window);
    return mapping->name != NULL;
}
