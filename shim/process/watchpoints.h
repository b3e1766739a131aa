/* Watchpoints on host memory, made by protecting its pages. The program must not notice: an instruction that meets such
 * a page is stepped over (watchpoint_faults.h), and a system call finds it open (intercept/watched_calls.c). All of
 * these are safe in a signal handler, and keep errno. */
#pragma once

#include "util/base.h"

enum { WATCHPOINTS_MAX = 1024 };

struct watchpoint {
    uintptr_t start, end;
    uintptr_t first_page, end_page; /* those that may be protected; there can be none */
    bool sees_reads;
    uint64_t owner;
    const void *group; /* it takes the place of an equal one of the same group */
};

/* Call it as the process starts. One of the first keys of pthread's is set without malloc. */
void watchpoints_start(void);

/* False if there is no room. */
bool watchpoints_add(struct watchpoint watchpoint);

bool watchpoints_exist(void);

/* These return how many they removed. The second takes all that have a byte or a page in the range. */
size_t watchpoints_remove_if(bool (*is_over)(const struct watchpoint *watchpoint, void *data), void *data);
size_t watchpoints_remove_in(uintptr_t start, uintptr_t end);

/* Leaves the page of this address unprotected: until the memory is freed if that `lasts`, and else while the
 * watchpoints there do. */
void watchpoints_spare(uintptr_t address, bool lasts);

/* Call it as the memory is freed. */
void watchpoints_note_free(uintptr_t start, uintptr_t end);

/* Removes all, and refuses new ones. */
void watchpoints_give_up(void);

/* Whether any can lie there. It takes no lock. */
bool watchpoints_are_near(uintptr_t start, uintptr_t end);

/* The first byte of the range at which such an access meets one, or 0. */
uintptr_t watchpoints_first_hit(uintptr_t start, uintptr_t end, bool writes);

/* Whether one has the page of this address. */
bool watchpoints_have_page(uintptr_t address);

/* Grows whenever one is removed. */
uint64_t watchpoints_removals(void);

/* Between these two the pages of the range are not protected, whatever is added meanwhile. */
int watchpoints_open(uintptr_t start, uintptr_t end);
void watchpoints_close(int opening);

/* How often one was added to a page that was open, since the last call. */
uint64_t watchpoints_take_covered(void);
