/* The descriptors that the process was given for our output: stderr, and one that LOG or REPORT names, as /dev/fd/3
 * does. A program can redirect such a descriptor, and our output follows. It can also close it, and the next file that
 * it opens then gets the number. That file is the program's own, so our output stays with the earlier one.
 *
 * What the program's calls lead to takes no lock and allocates nothing: it runs in signal handlers and after vfork. */
#pragma once

#include "util/base.h"

/* Call it as the process starts. */
void inherited_watch(void);

/* The program is about to close this descriptor, or has just redirected it. They leave errno alone. */
void inherited_before_close(int fd);
void inherited_before_close_range(unsigned first, unsigned last);
void inherited_after_redirect(int fd);

/* The descriptor that the path names, or -1 if it is not one of those. */
int inherited_named_by(const char *path);

/* Whether the descriptor is still meant for our output. */
bool inherited_is_intact(int fd);

/* A new descriptor for the file that it had before the program closed it, or -1 and errno. */
int inherited_reopen(int fd);
