/* Joins a dump with the histories. Call it inside lock_run. */
#pragma once

#include "blame/suspects.h"
#include "coredump/dump.h"

/* The suspects of a fault that agree with what the dump says. */
struct suspects dump_suspects(const struct fault_scope *fault, const struct dump *dump);
