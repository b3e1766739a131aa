/* Reads CPython's own structures, for 3.9 to 3.15. It neither links Python nor takes the GIL, which can deadlock
 * inside a CUDA call. A thread's frames stand still while it is in such a call, and they keep their code alive. */
#pragma once

#include "util/base.h"

struct cpython_frame {
    const char *frame, *code;
};

/* Call it for each module as it is loaded. */
struct dynamic;
void cpython_note_module(const struct dynamic *dynamic);

/* Whether the process has an interpreter that can be read. Never call it under the lock. */
bool cpython_is_present(void);

/* The calling thread's innermost frames, and a hash that stands for their places. Returns how many there are. */
size_t cpython_frames(struct cpython_frame *frames, size_t most, uint64_t *hash);

/* Call these inside lock_run. A line that is not known is 0. */
const char *cpython_function(struct cpython_frame frame);
const char *cpython_file(struct cpython_frame frame);
int cpython_line(struct cpython_frame frame);

/* From 3.13 on, a class that is called often gets a frame of the interpreter's own below its __init__. */
bool cpython_is_shim(struct cpython_frame frame);
