/* A file that whole messages are appended to, from inside someone else's process. */
#pragma once

#include "util/base.h"

/* Zeroed, it is closed. */
struct sink {
    bool is_open;
    int fd;
    uint64_t file; /* see descriptor_file */
    bool is_pipe;
    bool can_stall; /* a write to it can wait for a reader */
};

/* Whether the descriptor is still ours: programs close descriptors that they did not open, and reuse the numbers. */
bool sink_is_open(struct sink *sink);

/* Each returns 0, or an errno. A text is appended whole or not at all, and only to a sink that cannot stall. */
int sink_open(struct sink *sink, const char *path, bool create);
int sink_append(const struct sink *sink, const char *text);

/* Each writes as much of the text, from `*done` on, as is taken without waiting. EAGAIN if that is not all. */
int sink_offer(struct sink *sink, const char *text, size_t *done);
int sink_offer_to_stderr(const char *text, size_t *done);

bool sink_stderr_can_stall(void);

void sink_close(struct sink *sink);
