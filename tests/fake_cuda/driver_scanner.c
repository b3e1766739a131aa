/* The fake driver: cudacheck's own module, whose kernels do here in C what shim/checks/memory/kernels.ptx does. */
#include <stdlib.h>
#include <string.h>

#include "checks/memory/kernel_abi.h"
#include "fake_gpu.h"

static int fill(const uint64_t *words) {
    const struct cancel_flag *cancelled = (const void *)words[0];
    const struct fill *fills = (const void *)&words[1];
    for (const struct fill *each = fills; each < fills + FILLS_AT_ONCE && !(cancelled && cancelled->is_set); each++) {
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

const struct fake_kernel *scanner_kernel(const char *name) {
    static const struct fake_kernel kernels[] = {
        {"cudacheck_fill", .parameter_sizes = {8, FILLS_AT_ONCE * sizeof(struct fill)}, .code = fill},
        {"cudacheck_scan", .parameter_sizes = {8, 8, 8, 4, 4, SLOT_KINDS * sizeof(struct pattern)}, .code = scan},
    };
    return &kernels[strcmp(name, kernels[0].symbol) != 0];
}
