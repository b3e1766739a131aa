/* The end of a run as text: what was found, what was checked and what was not, and the verdict. */
#pragma once

#include "cli/verdict.h"

void summary_print(const struct verdict *verdict);

/* Its parts, as whole lines: one entry, and all that follows the entries. */
const char *summary_entry(const struct entry *entry, const struct finding *finding);
const char *summary_closing(const struct verdict *verdict);

/* One line for a finding: the message, the explanation, and a cause that is only a guess. */
const char *summary_headline(const struct finding *finding);
