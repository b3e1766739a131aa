/* Where in the user's project a finding lies, for the formats that point at a line. */
#pragma once

#include "cli/process.h"
#include "report/finding.h"

struct source_line {
    const char *file; /* null if no frame has one */
    int line;
    bool is_in_project; /* then `file` is relative to its root */
    bool is_in_doubt;   /* see finding_place_is_in_doubt */
    const char *function, *module;
};

/* `given` if it is not null, else the checkout that holds the current folder, else that folder. Exits if it is bad. */
const char *project_root(const char *given);

/* The innermost frame inside the project, else the one that the text shows first. */
struct source_line project_line_of_stack(const char *root, const struct process *process, const struct stack *stack);

/* The line in the kernel if it is known, else that of the finding's place. */
struct source_line project_line_of_finding(const char *root, const struct process *process,
                                           const struct finding *finding);
