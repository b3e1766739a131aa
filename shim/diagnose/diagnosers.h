/* What a check that changes the program's memory or its kernels adds to the explanations. */
#pragma once

#include "diagnose/bad_arguments.h"
#include "diagnose/failed_call.h"

struct suspect;
struct suspects;

/* About the source of a copy that was made at this time of history_clock. */
struct shadow_question {
    uintptr_t start, end;
    uint64_t clock;
    bool has_finished;
};

/* The shadow is from malloc, or null if all is written. It has a byte for each aligned word that the range touches,
 * with a bit from the lowest on for each byte that is unwritten. */
struct shadow_answer {
    uint8_t *shadow;
    bool is_later; /* it can be told only once the copy has finished */
};

struct diagnoser {
    /* Whether the check holds the memory there, so that the driver's word on it means nothing to the program. */
    bool (*holds)(uintptr_t address);
    /* At most how much of this GPU's memory would be free but for the check. Never under the lock. */
    uint64_t (*overhead)(int gpu);
    /* Comes after the explainers. Never under the lock. */
    void (*explain_call)(const struct failed_call *failed, struct explanation *explanation);
    /* For the launch that is guilty of an illegal address that nothing else explains. It returns whether it has named
     * the allocation. Inside lock_run. */
    bool (*explain_fault)(const struct faulted_launch *launch, struct explanation *explanation);
    /* Whether the check saw this launch make an access that cannot but give an illegal address. Inside lock_run. */
    bool (*saw_fault)(const struct suspect *suspect);
    /* Whether the check has reported the cause of a fault or a stray write by these suspects. If not, the first can
     * add to the fault's finding. They follow NOTICE_BLAMING, inside lock_run. */
    bool (*knows_fault)(const struct suspects *suspects, struct finding *finding);
    bool (*knows_write)(const struct suspects *suspects);
    /* Never under the lock. */
    struct shadow_answer (*read_shadow)(const struct shadow_question *question);
};

/* Call it under the lock. None is added twice. */
void diagnosers_add(const struct diagnoser *diagnoser);

/* These ask each in turn. */
bool diagnosers_hold(uintptr_t address);
uint64_t diagnosers_overhead(int gpu);
void diagnosers_explain_call(const struct failed_call *failed, struct explanation *explanation);
bool diagnosers_explain_fault(const struct faulted_launch *launch, struct explanation *explanation);
bool diagnosers_saw_fault(const struct suspect *suspect);
bool diagnosers_know_fault(const struct suspects *suspects, struct finding *finding);
bool diagnosers_know_write(const struct suspects *suspects);
struct shadow_answer diagnosers_read_shadow(const struct shadow_question *question);
