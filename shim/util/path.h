/* Path patterns: %p is the process id, %h the host, %q{NAME} an environment variable and %% a percent sign. */
#pragma once

#include <limits.h>

#include "util/base.h"

/* Whether every percent sign starts one of those. */
bool path_is_pattern(const char *pattern);

/* Whether the pattern can name another file in another process. */
bool path_varies(const char *pattern);

/* The pattern made absolute against the current folder, from malloc. Null if memory ran out. */
char *path_anchor(const char *pattern);

/* The path that the pattern names in this process. False if it is too long. */
bool path_expand(const char *pattern, char path[PATH_MAX]);

/* The name of this host. */
const char *path_host(void);

static inline bool path_is_folder(const char *path) { return *file_name_of(path) == '\0'; }
