#include "util/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The length of the placeholder that starts at this percent sign, or 0. */
static size_t placeholder_length(const char *percent) {
    if (percent[1] && strchr("ph%", percent[1])) return 2;
    if (!starts_with(percent, "%q{")) return 0;
    size_t length = strcspn(percent, "}");
    return percent[length] && length > strlen("%q{") ? length + 1 : 0;
}

bool path_is_pattern(const char *pattern) {
    for (const char *at = strchr(pattern, '%'); at; at = strchr(at + placeholder_length(at), '%')) {
        if (placeholder_length(at) == 0) return false;
    }
    return true;
}

bool path_varies(const char *pattern) {
    for (const char *at = strchr(pattern, '%'); at; at = strchr(at + 2, '%')) {
        if (at[1] == 'p' || at[1] == 'q') return true;
    }
    return false;
}

char *path_anchor(const char *pattern) {
    char *folder = pattern[0] == '/' ? NULL : getcwd(NULL, 0);
    if (!folder) return strdup(pattern); /* where the current folder is gone, opening the file says so */
    char *anchored = malloc(2 * strlen(folder) + 1 + strlen(pattern) + 1);
    if (anchored) {
        char *end = anchored;
        for (const char *at = folder; *at; at++) {
            if (*at == '%') *end++ = '%';
            *end++ = *at;
        }
        if (folder[1]) *end++ = '/';
        memcpy(end, pattern, strlen(pattern) + 1);
    }
    free(folder);
    return anchored;
}

const char *path_host(void) {
    static char host[HOST_NAME_MAX + 1];
    if (!host[0]) gethostname(host, HOST_NAME_MAX);
    return host;
}

static int expand_placeholder(const char *percent, char *out, size_t room) {
    if (percent[1] == 'p') return snprintf(out, room, "%d", getpid());
    if (percent[1] == 'h') return snprintf(out, room, "%s", path_host());
    if (percent[1] == '%') return snprintf(out, room, "%%");
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)(placeholder_length(percent) - strlen("%q{}")), percent + strlen("%q{"));
    const char *value = getenv(name);
    return snprintf(out, room, "%s", value ? value : "");
}

bool path_expand(const char *pattern, char path[PATH_MAX]) {
    size_t length = 0;
    while (*pattern && length < PATH_MAX - 1) {
        if (*pattern == '%') {
            length += (size_t)expand_placeholder(pattern, path + length, PATH_MAX - length);
            pattern += placeholder_length(pattern);
        } else {
            path[length++] = *pattern++;
        }
    }
    if (length < PATH_MAX) path[length] = '\0';
    return !*pattern && length < PATH_MAX;
}
