/* Descriptors of ours in someone else's process, which can close them and use their numbers again. */
#pragma once

#include "util/base.h"

/* A number that stands for the file behind the descriptor, or 0 if that is closed. */
uint64_t descriptor_file(int fd);

/* Moves a descriptor out of the program's way, and returns its new number. */
int descriptor_move_aside(int fd);
