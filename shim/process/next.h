/* The functions of the C library that we wrap, as the program would have reached them without us. They are looked up
 * together, before any library's constructor: later that would clear dlerror, or come in a signal handler. */
#pragma once

#include <dlfcn.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

#include "arch/abi.h"
#include "util/base.h"

/* X(field, name, version, other version). The versions are for a function that has two, which behave differently.
 * gate.S counts on syscall being the first. */
#define NEXT_FUNCTIONS(X)                                             \
    X(syscall, syscall, NULL, NULL)                                   \
    X(close, close, NULL, NULL)                                       \
    X(fclose, fclose, NULL, NULL)                                     \
    X(dup2, dup2, NULL, NULL)                                         \
    X(dup3, dup3, NULL, NULL)                                         \
    X(freopen, freopen, NULL, NULL)                                   \
    X(freopen64, freopen64, NULL, NULL)                               \
    X(dlclose, dlclose, NULL, NULL)                                   \
    X(dladdr, dladdr, NULL, NULL)                                     \
    X(dladdr1, dladdr1, NULL, NULL)                                   \
    X(setenv, setenv, NULL, NULL)                                     \
    X(unsetenv, unsetenv, NULL, NULL)                                 \
    X(putenv, putenv, NULL, NULL)                                     \
    X(sigaction, sigaction, NULL, NULL)                               \
    X(signal, signal, NULL, NULL)                                     \
    X(__sysv_signal, __sysv_signal, NULL, NULL)                       \
    X(_exit, _exit, NULL, NULL)                                       \
    X(execve, execve, NULL, NULL)                                     \
    X(execvpe, execvpe, NULL, NULL)                                   \
    X(execv, execv, NULL, NULL)                                       \
    X(execvp, execvp, NULL, NULL)                                     \
    X(fexecve, fexecve, NULL, NULL)                                   \
    X(system, system, NULL, NULL)                                     \
    X(popen, popen, NULL, NULL)                                       \
    X(wordexp, wordexp, NULL, NULL)                                   \
    X(quick_exit, quick_exit, GLIBC_QUICK_EXIT, GLIBC_OLD_QUICK_EXIT) \
    X(posix_spawn, posix_spawn, GLIBC_SPAWN, GLIBC_OLDEST)            \
    X(posix_spawnp, posix_spawnp, GLIBC_SPAWN, GLIBC_OLDEST)          \
    X(old_posix_spawn, posix_spawn, GLIBC_OLDEST, GLIBC_SPAWN)        \
    X(old_posix_spawnp, posix_spawnp, GLIBC_OLDEST, GLIBC_SPAWN)

struct next_functions {
#define X(field, name, ...) typeof(name) *_Atomic field; /* NOLINT(bugprone-macro-parentheses) */
    NEXT_FUNCTIONS(X)
#undef X
};

extern struct next_functions next_functions;

/* Does nothing once it has finished. */
void next_find(void);

#define NEXT(field) (next_find(), next_functions.field)
