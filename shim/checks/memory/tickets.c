#include "checks/memory/tickets.h"

#include <stdlib.h>

#include "blame/suspects.h"
#include "checks/memory/crossings.h"
#include "process/coverage.h"
#include "process/lock.h"

/* A graph's scans run at each launch, so their tickets have a ring of their own. */
enum { EAGER_KEPT = 1 << 14, CAPTURED_KEPT = 1 << 17, FORKS_KEPT = 4096, PIECES_AT_ONCE = 256, REUSES_SEARCHED = 64 };

#define OF_CAPTURE (UINT32_C(1) << 31)

static struct ring_of_tickets {
    struct ticket *items;
    uint32_t capacity, count;
} eager = {.capacity = EAGER_KEPT}, captured = {.capacity = CAPTURED_KEPT};

static _Atomic uint64_t forked[FORKS_KEPT];

HOT uint32_t tickets_issue(const struct ticket *ticket) {
    struct ring_of_tickets *ring = ticket->piece.born.capture ? &captured : &eager;
    uint32_t number = (++ring->count & ~OF_CAPTURE) | (ring == &captured ? OF_CAPTURE : 0);
    if (!ring->items && !(ring->items = calloc(ring->capacity, sizeof *ring->items))) return number;
    ring->items[number % ring->capacity] = *ticket;
    prefetch(&ring->items[(number + 2) % ring->capacity], sizeof *ticket);
    return ring->items[number % ring->capacity].number = number;
}

void tickets_note_fork(uint64_t capture) { forked[capture % FORKS_KEPT] = capture; }

static bool find(uint32_t number, struct ticket *found) {
    const struct ring_of_tickets *ring = number & OF_CAPTURE ? &captured : &eager;
    lanes_lock();
    bool is_kept = ring->items && ring->items[number % ring->capacity].number == number;
    if (is_kept) *found = ring->items[number % ring->capacity];
    found->is_unordered |= number & OF_CAPTURE
                               ? is_kept && forked[found->piece.born.capture % FORKS_KEPT] >= found->piece.born.capture
                               : lanes.are_unordered || crossings_can_be_unseen();
    lanes_unlock();
    return is_kept;
}

struct reuse {
    struct stray_write write;
    const struct stream *own;
    bool is_elsewhere;
};

static void look_for_use(void *data) {
    struct reuse *reuse = data;
    struct suspects suspects = suspects_of_write(&reuse->write);
    reuse->is_elsewhere = suspects.has_copies_there || suspects.overflowed;
    for (size_t i = 0; i < suspects.count; i++)
        reuse->is_elsewhere |= suspects.items[i].points_there && suspects.items[i].stream != reuse->own;
}

/* Such a kernel or graph need not have the piece among its arguments. */
static bool has_launch_elsewhere_since(const struct stream *own, uint64_t clock) {
    struct work work;
    FOR_EACH_STREAM(stream) {
        uint64_t end = stream->history.launches_end;
        if (stream == own || end <= stream->history.checked) continue;
        if (!history_get(&stream->history, end - 1, &work) || work.added_at >= clock) return true;
    }
    return false;
}

/* Whether the byte can have been written on purpose, as part of a later piece. */
static bool can_be_reuse(const struct ticket *ticket, struct context *context, uintptr_t address) {
    struct piece later = ticket->piece;
    for (int i = 0; i < REUSES_SEARCHED && pieces_find_next(address, later.born, &later); i++) {
        if (later.born.capture || later.stream != ticket->piece.stream || crossings_can_be_unseen() ||
            has_launch_elsewhere_since(ticket->exposed.stream, later.born.clock)) {
            return true;
        }
        struct reuse reuse = {{context, later.allocation.start, allocation_end(&later.allocation) - 1,
                               .exposed = {.stream = ticket->exposed.stream}},
                              .own = ticket->exposed.stream};
        lock_run(look_for_use, &reuse);
        if (reuse.is_elsewhere) return true;
    }
    return false;
}

struct damaged {
    struct ticket ticket;
    struct span parts[PART_COUNT];
};

static void note(struct damaged *damaged, const struct letter *letter) {
    struct span changed = letter_span(letter->word);
    const struct allocation *allocation = &damaged->ticket.piece.allocation;
    span_join(&damaged->parts[changed.start < allocation->start            ? PART_FRONT
                              : changed.start < allocation_end(allocation) ? PART_INSIDE
                                                                           : PART_BACK],
              changed);
}

static bool has_letter(const struct scanner *scanner) { return scanner_has_letter(scanner, scanner->letters_read); }

/* A scan that ran while it was being called off can have followed a fill that did not. */
static bool is_trusted(const struct scanner *scanner, const struct ticket *ticket) {
    uint32_t age = scanner->round - ticket->round;
    return ticket->piece.born.capture || age == 0 ||
           (age < ROUNDS_KEPT &&
            (int32_t)(scanner->letters_read - scanner->letters_by_end_of[ticket->round % ROUNDS_KEPT]) < 0);
}

static size_t read_letters(struct scanner *scanner, struct damaged damaged[PIECES_AT_ONCE]) {
    size_t count = 0;
    uint64_t lost = 0;
    for (; has_letter(scanner); scanner->letters_read++) {
        const struct letter *letter = &scanner->page->letters[scanner->letters_read % LETTERS_KEPT];
        size_t at = 0;
        while (at < count && damaged[at].ticket.number != letter->ticket) at++;
        if (at == count && count < PIECES_AT_ONCE) count += find(letter->ticket, &damaged[count].ticket);
        if (at < count && is_trusted(scanner, &damaged[at].ticket)) note(&damaged[at], letter);
        lost += at == count || letter->number != scanner->letters_read + 1;
    }
    if (lost) coverage_add_loss(lost, "one check found too many", "some overruns");
    return count;
}

static struct padded *padded_for(struct zone_table *table, struct damaged *damaged) {
    const struct ticket *ticket = &damaged->ticket;
    struct context *context = table->scanner.context;
    bool has_any = false;
    for (struct span *part = damaged->parts; part < damaged->parts + PART_COUNT; part++) {
        if (part->end && ticket->is_unordered &&
            (can_be_reuse(ticket, context, part->start) || can_be_reuse(ticket, context, part->end - 1))) {
            *part = (struct span){0};
            coverage_add_gap("their zones had become part of later pieces, which other work can have written",
                             SOME_PIECES);
        }
        has_any |= part->end != 0;
    }
    struct padded *padded = has_any && !table->has_lost_jobs ? malloc(sizeof *padded) : NULL;
    if (!padded) return NULL;
    *padded = padded_of_piece(&ticket->piece);
    padded->context = context;
    padded->exposed = ticket->exposed;
    memcpy(padded->damage, damaged->parts, sizeof padded->damage);
    return padded;
}

struct padded **tickets_take_damage(struct zone_table *table, struct padded **damaged, size_t *count) {
    if (!has_letter(&table->scanner)) return damaged;
    struct padded **grown = realloc((void *)damaged, (*count + PIECES_AT_ONCE) * sizeof(void *));
    struct damaged *read = grown ? calloc(PIECES_AT_ONCE, sizeof *read) : NULL;
    for (size_t i = 0, end = read ? read_letters(&table->scanner, read) : 0; i < end; i++) {
        if ((grown[*count] = padded_for(table, &read[i]))) ++*count;
    }
    free(read);
    return grown ? grown : damaged;
}
