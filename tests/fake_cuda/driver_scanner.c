/* The fake driver: cudacheck's own module, whose kernels do here in C what shim/checks/memory/kernels.ptx does. */
#include <stdlib.h>
#include <string.h>

#include "checks/memory/kernel_abi.h"
#include "fake_gpu.h"

enum { WORD_OF_FLAGS = 7 + JOBS_AT_ONCE * sizeof(struct job) / 8 };

static uint32_t letters_sent;

static int fill(const uint64_t *words) {
    const struct fill *fills = (const void *)words;
    for (const struct fill *each = fills; each < fills + words[WORD_OF_ROWS]; each++) {
        if (each->cancelled && ((const struct cancel_flag *)each->cancelled)->is_set) continue;
        for (uint64_t at = each->span.start; at < each->span.end; at++) {
            if (!fake_byte_at(at)) return 700;
            bool is_padding = each->pitch && (at / 4 * 4 - each->span.start) % each->pitch >= each->width;
            *fake_byte_at(at) = is_padding ? 0 : pattern_byte(each->pattern, at);
        }
    }
    return 0;
}

static int scan(const uint64_t *words) {
    const uint64_t *slots = (const void *)words[1];
    const struct pattern *patterns = (const void *)&words[5];
    for (size_t i = 0; i < words[3]; i++) {
        struct span span = slot_span(slot_tag(slots[i]) == words[4] ? slots[i] : 0);
        struct pattern pattern = patterns[slot_kind(slots[i])];
        uint32_t first = UINT16_MAX;
        uint32_t end = 0;
        for (uint64_t at = span.start; at < span.end; at++) {
            unsigned char *byte = fake_byte_at(at);
            if (!byte) return 700;
            if (*byte == pattern_byte(pattern, at)) continue;
            *byte = pattern_byte(pattern, at);
            if (!end) first = at - span.start;
            end = at - span.start + 1;
        }
        if (end) ((uint32_t *)words[2])[i] = first | end << 16;
        if (end) *(uint32_t *)words[0] = 1;
    }
    return 0;
}

static void send(struct letter *letters, uint64_t address, uint32_t ticket, unsigned changed) {
    struct letter *letter = &letters[letters_sent % LETTERS_KEPT];
    letter->word = address + changed * (UINT64_C(1) << SLOT_ADDRESS_BITS);
    letter->ticket = ticket;
    letter->number = ++letters_sent;
}

static int upkeep(const uint64_t *words) {
    static unsigned char saved[SAVED_BYTES];
    const struct pattern *patterns = (const void *)&words[2];
    const struct job *jobs = (const void *)&words[7];
    const struct round_flag *flag = (const void *)words[WORD_OF_FLAGS];
    if (flag && flag->round != (uint32_t)words[WORD_OF_FLAGS + 1]) return 0;
    for (const struct job *job = jobs; job < jobs + (uint32_t)words[1]; job++) {
        unsigned changed = 0;
        for (uint64_t at = job->span.start; at < job->span.end; at++) {
            unsigned char *byte = fake_byte_at(at);
            if (!byte) return 700;
            if (job->kind == JOB_SAVE) saved[at - job->span.start] = *byte;
            unsigned char wanted = job->kind >= JOB_SAVE ? saved[at - job->span.start]
                                                         : pattern_byte(patterns[job->kind == JOB_FILL_UNWRITTEN], at);
            if (job->kind <= JOB_FILL_UNWRITTEN) *byte = wanted;
            changed |= (*byte != wanted) << at % 16;
            if (!changed || (at % 16 < 15 && at + 1 < job->span.end)) continue;
            send((struct letter *)words[0], at / 16 * 16, job->ticket, changed);
            changed = 0;
        }
    }
    return 0;
}

const struct fake_kernel *scanner_kernel(const char *name) {
    static const struct fake_kernel kernels[] = {
        {"cudacheck_fill", .parameter_sizes = {FILLS_AT_ONCE * sizeof(struct fill)}, .code = fill},
        {"cudacheck_scan", .parameter_sizes = {8, 8, 8, 4, 4, SLOT_KINDS * sizeof(struct pattern)}, .code = scan},
        {"cudacheck_upkeep",
         .parameter_sizes = {8, 4, 2 * sizeof(struct pattern), JOBS_AT_ONCE * sizeof(struct job), 8, 4},
         .code = upkeep},
    };
    const struct fake_kernel *kernel = kernels;
    while (kernel < &kernels[2] && strcmp(name, kernel->symbol) != 0) kernel++;
    if (kernel->code == upkeep) letters_sent = 0;
    return kernel;
}
