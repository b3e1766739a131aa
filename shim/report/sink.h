/* A file that whole messages are appended to, from inside someone else's process. Call these under the lock. */
#pragma once

#include <sys/types.h>

#include "core/base.h"

/* Zeroed, it is closed. */
struct sink {
    bool is_open;
    int fd;
    dev_t device;
    ino_t inode;
    bool is_pipe;
};

/* Whether the descriptor is still ours: programs close descriptors that they did not open, and reuse the numbers. */
bool sink_is_open(struct sink *sink);

/* Each returns 0, or an errno. A text is appended whole or not at all. */
int sink_open(struct sink *sink, const char *path, bool create);
int sink_append(const struct sink *sink, const char *text);

/* For a descriptor of the program's. */
int sink_write(int fd, const char *text);

void sink_close(struct sink *sink);
