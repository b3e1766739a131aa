/* The fake driver: core dumps. One of its threads writes the dump a moment after a kernel's fault, and aborts.
 * FAKE_DUMP lists what is unusual:
 *   ended        the kernel ends with its fault, so that a wait for it succeeds
 *   early        calls return the error before the dump is written
 *   late, slow   it takes long to begin, or to write
 *   no-exception, no-lines, cut, garbage, future, missing   what becomes of the file */
#include <elf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake_dump.h"
#include "fake_gpu.h"

static const char *variable(const char *name) { return getenv(name) ?: ""; }

static bool is(const char *unusual) { return strstr(variable("FAKE_DUMP"), unusual) != NULL; }

struct fake_fault *dumps_prepare(const struct fake_kernel *kernel, struct launch_shape shape, void **args) {
    if (!kernel->fault || !dumps_are_on()) return NULL;
    struct fake_fault *fault = malloc(sizeof *fault);
    *fault = (struct fake_fault){.kernel = kernel->symbol,
                                 .exception = is("no-exception") ? 0 : kernel->fault == 710 ? FAKE_ASSERT : FAKE_ILLEGAL_ADDRESS,
                                 .address = AT_INLINED,
                                 .has_ended = is("ended"),
                                 .shape = shape,
                                 .block = {shape.grid[0] - 1},
                                 .thread = {shape.block[0] - 1},
                                 .lane = (shape.block[0] - 1) % 32,
                                 .folder = getenv("PWD"),
                                 .file = is("no-lines") ? NULL : getenv("FAKE_SOURCE") ?: "kernel.cu"};
    for (size_t i = 0; args && kernel->parameter_sizes[i]; i++)
        memcpy(fault->arguments + 32 * i, args[i], kernel->parameter_sizes[i]);
    return fault;
}

static FILE *open_dump(void) {
    char path[1024];
    size_t length = 0;
    for (const char *at = dumps_path(); *at; at++) {
        if (*at != '%') {
            path[length++] = *at;
        } else if (*++at == 'h') {
            gethostname(path + length, 65);
            length = strlen(path);
        } else {
            length += sprintf(path + length, "%ld", *at == 'p' ? getpid() : time(NULL));
        }
    }
    path[length] = '\0';
    return fopen(is("missing") ? "/dev/null" : path, "w");
}

static void *write_and_abort(void *fault) {
    struct fake_file dump = fake_dump(fault);
    if (is("late")) sleep(2);
    usleep(20000); /* as with a real dump, the launch has returned by then */
    if (is("garbage")) memfrob(dump.bytes, dump.size);
    if (is("future")) dump.bytes[EI_ABIVERSION]++;
    FILE *file = open_dump();
    size_t size = is("cut") ? dump.size / 2 : dump.size;
    for (size_t i = 0; i < size; i++) {
        fputc(dump.bytes[i], file);
        if (is("slow") && i % (size / 8) == 0) fflush(file), usleep(500000);
    }
    fclose(file);
    abort();
}

enum dumping dumps_begin(struct fake_fault *fault) {
    pthread_t thread;
    if (!fault || strcmp(dumps_path(), "/dev/full") == 0) return CALLS_FAIL;
    pthread_create(&thread, NULL, write_and_abort, fault);
    return is("early") ? CALLS_FAIL : fault->has_ended ? KERNEL_HAS_ENDED : KERNEL_STANDS;
}
