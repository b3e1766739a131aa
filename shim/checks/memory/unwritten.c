#include "checks/memory/unwritten.h"

#include "checks/memory/kernel_abi.h"

enum {
    WORD = sizeof(uint32_t),
    STRIDE = 16,  /* a longer run holds a whole word at a multiple of this, but for 3 bytes at most */
    RUN_MIN = 20, /* less is the padding before a member that is aligned to 16, with a byte that matched by chance */
    STRUCT_MAX = 128, /* a copy up to this size is taken for one struct */
    LARGE_STRUCT_MAX = 512,
    ALIGNMENT_USUAL = 64, /* the most that members are usually given by hand */
    PITCH_UNIT = 512,
    JOINED_RUNS_MAX = 4,
};

/* Runs are in bytes of the copy, as if its rows lay end to end. */
struct tally {
    struct span run; /* the last, which can still grow */
    uint64_t runs, first_end;
    uint64_t period;                  /* the largest that divides the distances between the runs' ends */
    uint64_t aligned_runs, alignment; /* those shorter than the alignment of their end, and the least of these */
    uint64_t padding_below;
    uint64_t bytes, first;
    bool is_exact; /* no byte matches by chance */
};

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A written byte next to a run matches now and then, so the ends are rounded. */
static void close_run(struct tally *tally) {
    uint64_t length = tally->run.end - tally->run.start;
    uint64_t end = tally->is_exact ? tally->run.end : tally->run.end / WORD * WORD;
    if (length < (tally->is_exact ? 1 : RUN_MIN)) return;
    if (tally->runs++ == 0) tally->first_end = end;
    tally->period = common_divisor(tally->period, end - tally->first_end);
    uint64_t alignment = end & -end;
    uint64_t trimmed = min_u64(length, end - tally->run.start);
    if (trimmed < alignment && (tally->aligned_runs++ == 0 || alignment < tally->alignment))
        tally->alignment = alignment;
    if (trimmed < tally->padding_below) return;
    if (tally->bytes == 0) tally->first = tally->run.start;
    tally->bytes += length;
}

static void add_run(struct tally *tally, uint64_t start, uint64_t end) {
    if (start != tally->run.end) {
        close_run(tally);
        tally->run.start = start;
    }
    tally->run.end = end;
}

static bool word_matches(const uint8_t *row, uintptr_t device, uint64_t at) {
    uint32_t word;
    memcpy(&word, row + at, sizeof word);
    return word == pattern_word(PATTERN_UNWRITTEN, device + at);
}

static bool byte_matches(const uint8_t *row, uintptr_t device, uint64_t at) {
    return row[at] == pattern_byte(PATTERN_UNWRITTEN, device + at);
}

/* A negative number, -1 and a NaN have bytes of 0xff, as the pattern has. So where a word differs from the pattern in a
 * byte that could be theirs, all of that word is taken for written. */
static bool may_be_sign(uint8_t byte) { return byte >= 0x7f; }

static uint64_t run_start(const uint8_t *row, uintptr_t device, uint64_t at, uint64_t least) {
    while (at > least && byte_matches(row, device, at - 1)) at--;
    return at > least && may_be_sign(row[at - 1]) ? at + -(device + at) % WORD : at;
}

static uint64_t run_end(const uint8_t *row, uintptr_t device, uint64_t word_end, uint64_t width) {
    uint64_t at = word_end;
    while (at < width && byte_matches(row, device, at)) at++;
    return at < width && may_be_sign(row[at]) ? word_end : at;
}

/* One word of the pattern is an everyday value, and proves nothing by itself. */
static void add_row(struct tally *tally, const uint8_t *row, uintptr_t device, uint64_t width, uint64_t offset) {
    for (uint64_t at = -device % WORD, done = 0; at + WORD <= width; at += STRIDE) {
        if (!word_matches(row, device, at)) continue;
        uint64_t start = run_start(row, device, at, done);
        bool is_rare = start + WORD <= at || pattern_word(PATTERN_UNWRITTEN, device + at) == RARE_NAN_WORD;
        for (at += WORD; at + WORD <= width && word_matches(row, device, at); at += WORD) is_rare = true;
        done = run_end(row, device, at, width);
        if (is_rare) add_run(tally, offset + start, offset + done);
    }
}

/* The row begins so many bytes after the shadow's first word. */
static void add_shadowed_row(struct tally *tally, const uint8_t *shadow, uint64_t skipped, uint64_t width,
                             uint64_t offset) {
    for (uint64_t at = skipped, step; at < skipped + width; at += step) {
        uint8_t bits = shadow[at / WORD];
        step = bits == 0 || bits == (1 << WORD) - 1 ? min_u64(WORD - at % WORD, skipped + width - at) : 1;
        if (bits >> at % WORD & 1) add_run(tally, offset + at - skipped, offset + at - skipped + step);
    }
}

static uint64_t row_offset(const struct transfer *transfer, const struct side *side, uint64_t row) {
    return row / transfer->height * side->slice + row % transfer->height * side->pitch;
}

static struct tally tally_of(const struct transfer *transfer, const uint8_t *shadow, uint64_t padding_below) {
    struct tally tally = {.padding_below = padding_below, .is_exact = shadow};
    for (uint64_t row = 0; row < transfer->height * transfer->depth; row++) {
        uintptr_t host = side_start(&transfer->dst) + row_offset(transfer, &transfer->dst, row);
        uintptr_t device = side_start(&transfer->src) + row_offset(transfer, &transfer->src, row);
        uint64_t skipped = device - side_start(&transfer->src) / WORD * WORD;
        if (shadow) add_shadowed_row(&tally, shadow, skipped, transfer->width, row * transfer->width);
        if (!shadow) add_row(&tally, (const uint8_t *)host, device, transfer->width, row * transfer->width);
    }
    close_run(&tally);
    return tally;
}

/* It lies between two rows of one width, or before an aligned member. At the end of a long copy it is a tail. */
static uint64_t lone_padding_below(const struct tally *tally, uint64_t size) {
    uint64_t rest = size - tally->first_end;
    if (rest / WORD == tally->first / WORD && rest >= WORD) return size;
    bool may_be_struct = tally->aligned_runs && ((rest >= WORD && !tally->is_exact) || size <= LARGE_STRUCT_MAX);
    return may_be_struct ? ALIGNMENT_USUAL : 0;
}

/* Padding comes back once in each struct or row, and is shorter than those. Any two runs have a period, so for them
 * it must count from the start of the copy too. A one-byte member that matches by chance joins the runs on its two
 * sides, and can break the period. */
static uint64_t padding_below(const struct tally *tally, uint64_t size, uint64_t period_max) {
    if (size <= STRUCT_MAX) return size;
    if (tally->runs == 1) return lone_padding_below(tally, size);
    bool has_aligned_members = 2 * tally->aligned_runs >= tally->runs && tally->alignment <= STRUCT_MAX;
    uint64_t period = tally->runs > 2 ? tally->period : common_divisor(tally->period, tally->first_end);
    if (period > period_max) period = 0;
    return max_u64(period, has_aligned_members ? JOINED_RUNS_MAX * tally->alignment : 0);
}

/* The rows of a pitched allocation have no padding that holds the pattern, and a copy of parts of rows leaves it out.
 */
static uint64_t longest_period(const struct transfer *transfer, bool is_pitched) {
    if (transfer->height > 1 && (is_pitched || transfer->width < transfer->src.pitch)) return transfer->width - 1;
    return is_pitched ? PITCH_UNIT - 1 : UINT64_MAX;
}

struct unwritten unwritten_count(const struct transfer *transfer, bool is_pitched, const uint8_t *shadow) {
    uint64_t size = transfer_bytes(transfer);
    struct tally tally = tally_of(transfer, shadow, 0);
    if (tally.run.end - tally.run.start == size) return (struct unwritten){size, side_start(&transfer->src)};
    if (tally.runs > 0)
        tally = tally_of(transfer, shadow, padding_below(&tally, size, longest_period(transfer, is_pitched)));
    uint64_t offset =
        row_offset(transfer, &transfer->src, tally.first / transfer->width) + tally.first % transfer->width;
    return (struct unwritten){tally.bytes, side_start(&transfer->src) + offset};
}
