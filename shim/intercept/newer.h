/* The functions that only newer C libraries have, as the program would have reached them without us. We export ours
 * under glibc's versions (gate.S), so that a program finds none that its glibc lacks. */
#pragma once

#include <spawn.h>

typedef int execveat_function(int fd, const char *path, char *const argv[], char *const envp[], int flags);
typedef int close_range_function(unsigned first, unsigned last, int flags);
typedef void closefrom_function(int first);

struct newer_functions {
    execveat_function *execveat;
    typeof(posix_spawn) *pidfd_spawn, *pidfd_spawnp;
    close_range_function *close_range;
    closefrom_function *closefrom;
};

extern struct newer_functions newer_functions;

void newer_find(void);

#define NEWER(name) (newer_functions.name ? newer_functions.name : (newer_find(), newer_functions.name))
