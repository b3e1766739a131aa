/* A program that will run without us cannot say so itself, so its parent tells the wrappers. That happens after vfork
 * and in signal handlers: these take no lock, allocate nothing and keep errno. */
#pragma once

#include "util/base.h"

enum start {
    START_BY_PATH = 0,
    START_SEARCHES = 1,   /* in PATH */
    START_IS_CERTAIN = 2, /* it has started, though perhaps in another folder */
};

/* `how` is a set of enum start. */
void unchecked_note_program(const char *name, unsigned how, char *const environment[]);

/* The same for a name that is relative to a descriptor, or for the descriptor's own file if the name is empty. */
void unchecked_note_program_at(int fd, const char *name, char *const environment[]);

/* For a command that the shell runs in the process's environment. */
void unchecked_note_command(const char *command);
