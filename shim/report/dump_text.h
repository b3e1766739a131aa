/* The lines of a finding's text that come from a GPU core dump. Call these inside lock_run. */
#pragma once

#include "report/finding.h"
#include "util/text.h"

/* The exception, and where in the kernel it was. */
void dump_text_location(struct text *text, const struct finding *finding);

/* What became of the program and of the dump. */
void dump_text_ending(struct text *text, const struct dump_note *note);
