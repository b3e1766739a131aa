/* What a GPU core dump says of a fault. It lives in scratch memory. Any file can be given: nothing in it is trusted. */
#pragma once

#include "report/finding.h"
#include "util/bytes.h"

struct dump {
    struct dump_note note; /* its exception, or what is wrong */
    bool is_whole;
    int code; /* that CUDA's calls return after this exception, or 0 */

    /* The symbol of the kernel that faulted. For a function that kernels share, those of all that can call it. */
    const char **kernels;
    size_t kernel_count;
    struct kernel_location location;

    /* Of the launch, where they are known. */
    struct launch_shape shape; /* without shared_bytes */
    struct bytes arguments;
};

struct dump dump_read(const char *path);
struct dump dump_parse(struct bytes bytes);

static inline const char *dump_kernel(const struct dump *dump) {
    return dump->kernel_count == 1 ? dump->kernels[0] : NULL;
}

/* Whether it is like one that the user asks for, with no fault at all. */
static inline bool dump_shows_no_fault(const struct dump *dump) { return dump->is_whole && !dump->note.exception; }

/* Adds what the dump knows to a finding and to its launches. If there are none, it adds one that was not seen. */
void dump_tell(const struct dump *dump, struct finding *finding);
