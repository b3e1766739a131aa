/* A finding as text. Call these inside lock_run. */
#pragma once

#include "report/finding.h"
#include "util/text.h"

struct text_style {
    bool color;
    bool advise_on_lines; /* say how to get line numbers */
};

const char *finding_text(const struct finding *finding, struct text_style style);

/* Adds "name(first=1, second=2)". */
void finding_text_call(struct text *text, const char *name, const struct arg *args, size_t count);

/* Adds an indented line. */
void finding_text_line(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* What went unchecked and why, with the count of what a bound dropped. */
const char *finding_text_gap(const char *what, const char *reason, uint64_t dropped);

/* The summary's line on the memory that was filled, or null if none was. */
const char *finding_text_filled(bool fresh, bool freed);
