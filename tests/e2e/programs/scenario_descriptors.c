/* What programs do with descriptor 2, and readers that do not read. WAY picks one. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static int is(const char *way) { return strcmp(getenv("WAY") ?: "", way) == 0; }

static int open_own(int flags) { return open("own", O_WRONLY | O_CREAT | flags, 0600); }

SCENARIO(reuses_a_descriptor) {
    int fd = getenv("FD") ? (int)given("FD") : 2;
    if (!is("before_cuda")) cudaFree(NULL);
    if (is("fclose")) fclose(stderr);
    if (is("raw")) syscall(SYS_close, fd);
    if (is("all")) {
        for (int each = fd; each < 1000; each++) close(each);
    }
#if __GLIBC_PREREQ(2, 34)
    if (is("closefrom")) closefrom(fd);
    if (is("close_range")) close_range(fd, fd, 0);
#endif
    if (fcntl(fd, F_GETFD) >= 0) close(fd);
    if (open_own(is("raw") || is("close") ? 0 : O_APPEND) != fd) exit(1);
    cudaFree(WILD);
}

SCENARIO(redirects_stderr) {
    cudaFree(NULL);
    int kept = dup(2);
    int own = open_own(O_APPEND);
    if (is("closes_first")) close(2);
    if (is("dup2") || is("closes_first")) dup2(own, 2);
    if (is("dup3")) dup3(own, 2, O_CLOEXEC);
    if (is("raw")) syscall(SYS_dup3, own, 2, 0);
    if (is("freopen") && !freopen("own", "w", stderr)) exit(1);
    if (is("vfork") && vfork() == 0) _exit(dup2(own, 2) != 2);  // NOLINT(clang-analyzer-unix.Vfork)
    cudaFree(WILD);
    dup2(kept, 2);
    cudaMalloc(NULL, 1);
}

SCENARIO(ends_its_stderr) {
    cudaFree(NULL);
    close(2);
    while (access("seen", F_OK) != 0) usleep(1000);
}

static void *fail(void *unused) {
    cudaFree(WILD);
    return NULL;
}

static int report_has(const char *part) {
    char text[1 << 14] = "";
    int fd = open("report.jsonl", O_RDONLY);
    int has = read(fd, text, sizeof text - 1) > 0 && strstr(text, part);
    close(fd);
    return has;
}

/* Its stderr is a full pipe, which it reads only when all else is done, if at all. What it reads goes to stdout. */
SCENARIO(fills_its_stderr) {
    static char text[1 << 16];
    int ends[2];
    pthread_t thread;
    void *block;
    cudaFree(NULL);
    if (pipe(ends) != 0) exit(1);
    ssize_t room = fcntl(ends[1], F_SETPIPE_SZ, 4096);
    if (write(ends[1], text, room) != room) exit(1);
    dup2(ends[1], 2);
    pthread_create(&thread, NULL, fail, NULL);
    while (!report_has("\"finding\"")) usleep(1000);
    if (fork() == 0) _exit(0);
    wait(NULL);
    cudaMalloc(&block, 1);
    cudaMalloc(NULL, 1);
    pthread_join(thread, NULL);
    if (is("never_reads") || read(ends[0], text, room) != room) return;
    for (size_t length = 0; !strstr(text, "cudaMalloc failed");)
        length += read(ends[0], text + length, sizeof text - 1 - length);
    puts(text);
}

SCENARIO(fails_before_a_full_pipe) {
    static const char filling[4096];
    if (fcntl(2, F_SETPIPE_SZ, sizeof filling) < 0 || write(2, filling, sizeof filling) < 0) exit(1);
    cudaFree(WILD);
    if (is("aborts")) abort();
    execl(TRUE_PROGRAM, "true", NULL);
}
