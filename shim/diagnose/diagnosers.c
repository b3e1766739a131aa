#include "diagnose/diagnosers.h"

#include "process/options.h"

static const struct diagnoser *diagnosers[CHECK_COUNT + 1];

void diagnosers_add(const struct diagnoser *diagnoser) {
    size_t at = 0;
    while (diagnosers[at] && diagnosers[at] != diagnoser) at++;
    diagnosers[at] = diagnoser;
}

bool diagnosers_hold(uintptr_t address) {
    for (const struct diagnoser **each = diagnosers; *each; each++) {
        if ((*each)->holds && (*each)->holds(address)) return true;
    }
    return false;
}

uint64_t diagnosers_overhead(int gpu) {
    uint64_t bytes = 0;
    for (const struct diagnoser **each = diagnosers; *each; each++) {
        if ((*each)->overhead) bytes += (*each)->overhead(gpu);
    }
    return bytes;
}

void diagnosers_explain_call(const struct failed_call *failed, struct explanation *explanation) {
    for (const struct diagnoser **each = diagnosers; *each; each++) {
        if ((*each)->explain_call) (*each)->explain_call(failed, explanation);
    }
}

bool diagnosers_explain_fault(const struct faulted_launch *launch, struct explanation *explanation) {
    for (const struct diagnoser **each = diagnosers; *each; each++) {
        if ((*each)->explain_fault && (*each)->explain_fault(launch, explanation)) return true;
    }
    return false;
}

bool diagnosers_saw_fault(const struct suspect *suspect) {
    for (const struct diagnoser **each = diagnosers; *each; each++) {
        if ((*each)->saw_fault && (*each)->saw_fault(suspect)) return true;
    }
    return false;
}

bool diagnosers_know_fault(const struct suspects *suspects, struct finding *finding) {
    for (const struct diagnoser **each = diagnosers; *each; each++) {
        if ((*each)->knows_fault && (*each)->knows_fault(suspects, finding)) return true;
    }
    return false;
}

bool diagnosers_know_write(const struct suspects *suspects) {
    for (const struct diagnoser **each = diagnosers; *each; each++) {
        if ((*each)->knows_write && (*each)->knows_write(suspects)) return true;
    }
    return false;
}

struct shadow_answer diagnosers_read_shadow(const struct shadow_question *question) {
    for (const struct diagnoser **each = diagnosers; *each; each++) {
        if ((*each)->read_shadow) return (*each)->read_shadow(question);
    }
    return (struct shadow_answer){0};
}
