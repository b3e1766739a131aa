/* What a process says of itself, at its first CUDA call and at its end. Call these inside lock_run. */
#pragma once

#include <stdbool.h>

void process_write_start(void);
void process_write_summary(void);
void process_write_exec(bool has_failed);
