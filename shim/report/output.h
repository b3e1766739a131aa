/* Where text and records go. Each is appended whole, so processes can share a file. Call these inside lock_run.
 * A file that fails gets one warning and fails the wrappers, and from then on the text goes to stderr. */
#pragma once

#include "util/base.h"

/* The mode that a process gives its wrappers' files when it cannot write its LOG or its REPORT. */
enum { COLLECT_MODE_UNSAVED = 0610 };

/* To LOG, or stderr. */
void output_text(const char *text);

/* One line, "cudacheck: ...", to the same place. */
void output_message(const char *format, ...) PRINTF_LIKE(1, 2);

/* One line, "cudacheck: warning: ...", to stderr. For problems of cudacheck itself. */
void output_warning(const char *format, ...) PRINTF_LIKE(1, 2);

void output_report(const char *line);
void output_collect(const char *line);

bool output_wants_records(void);

/* Whether the text goes to a terminal that can rewrite a line. */
bool output_is_terminal(void);
bool output_wants_color(void);
