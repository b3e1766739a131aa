/* starts_child WAY PROGRAM: starts the program in that way, with an empty environment unless KEEP is set. */
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "arch/abi.h"

typeof(posix_spawn) old_posix_spawn;
__asm__(".symver old_posix_spawn, posix_spawn@" GLIBC_OLDEST);

#define IS(way) (strcmp(argv[1], way) == 0)

static void replace(char **argv, char **words) {
    char *path = words[0];
    if (IS("execv")) execv(path, words);
    if (IS("execvp")) execvp(path, words);
    if (IS("execve")) execve(path, words, environ);
    if (IS("execvpe")) execvpe(path, words, environ);
    if (IS("execl")) execl(path, path, "one", "two", NULL);
    if (IS("execlp")) execlp(path, path, "one", "two", NULL);
    if (IS("execle")) execle(path, path, "one", "two", NULL, environ);
    if (IS("fexecve")) fexecve(open(path, O_RDONLY), words, environ ? environ : words + 3);
    if (IS("SYS_execve")) syscall(SYS_execve, path, words, environ);
    if (IS("SYS_execveat")) syscall(SYS_execveat, open(".", O_PATH), path, words, environ, 0);
#if __GLIBC_PREREQ(2, 34)
    if (IS("execveat")) execveat(open(".", O_PATH), path, words, environ, 0);
#endif
}

/* It runs before the constructors of all libraries. */
static void close_early(int argc, char **argv, char **environment) {
#if __GLIBC_PREREQ(2, 34)
    if (IS("closes_early")) closefrom(3);
#endif
    if (IS("closes_early")) printf("%d\n", close(9));
}

__attribute__((section(".preinit_array"), used)) static typeof(close_early) *early_step = close_early;

int main(int argc, char **argv) {
    char *words[] = {argv[2], "one", "two", NULL};
    char command[4096];
    snprintf(command, sizeof command, IS("wordexp") ? "$(%s one two >&2)" : "%s one two", argv[2]);
    char *prefix = getenv("QEMU_LD_PREFIX"); /* without which no emulated program starts */
    if (!getenv("KEEP")) clearenv();
    if (prefix) setenv("QEMU_LD_PREFIX", prefix, 1);
    replace(argv, words);
    pid_t child;
    if (IS("posix_spawn")) posix_spawn(&child, words[0], NULL, NULL, words, environ);
    if (IS("posix_spawnp")) posix_spawnp(&child, words[0], NULL, NULL, words, environ);
    if (IS("old_posix_spawn")) old_posix_spawn(&child, words[0], NULL, NULL, words, environ);
    if (IS("system")) system(command);
    if (IS("popen")) pclose(popen(command, "w"));
    if (IS("wordexp")) wordexp(command, &(wordexp_t){0}, WRDE_SHOWERR);
    if (IS("arithmetic")) wordexp("$((1 + 2))", &(wordexp_t){0}, 0);
    wait(NULL);
    return 0;
}
