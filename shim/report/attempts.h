/* Errors that the program may yet make good, by trying the call again. Each is written at once, like any other, so
 * that it survives a crash. If a retry succeeds, it is taken back. Until one or the other, it halts nothing. */
#pragma once

#include "report/finding.h"

struct attempt;

/* In place of findings_add. Null if the finding cannot be taken back. Call it inside lock_run. */
struct attempt *attempts_add(struct finding *finding, uint64_t site);

/* The same call has failed again, for the same purpose. */
void attempts_repeat(struct attempt *attempt);

/* Each ends the attempt: `call` has succeeded in its place, or no retry will come. */
void attempts_take_back(struct attempt *attempt, const char *call);
void attempts_settle(struct attempt *attempt);

/* As the process ends, and where it may be about to: the second only writes what is held back. Call them inside
 * lock_run. */
void attempts_settle_all(void);
void attempts_release_all(void);
