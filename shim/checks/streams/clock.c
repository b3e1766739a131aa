#include "checks/streams/clock.h"

#include <stdlib.h>

#include "checks/streams/timelines.h"

static size_t bytes;

static size_t size_for(size_t count) { return sizeof(struct clock) + count * sizeof(struct epoch); }

size_t clock_bytes(void) { return bytes; }

struct clock *clock_hold(struct clock *clock) {
    if (clock) clock->holders++;
    return clock;
}

void clock_release(struct clock *clock) {
    if (!clock || --clock->holders) return;
    bytes -= size_for(clock->count);
    free(clock);
}

uint64_t clock_get(const struct clock *clock, const struct timeline *timeline) {
    for (size_t low = 0, high = clock ? clock->count : 0; low < high;) {
        const struct epoch *middle = &clock->epochs[(low + high) / 2];
        if (middle->timeline == timeline) return middle->number;
        *(middle->timeline < timeline ? &low : &high) = (low + high) / 2 + (middle->timeline < timeline);
    }
    return 0;
}

bool clock_is_spent(const struct clock *clock) {
    for (size_t i = 0; clock && i < clock->count; i++) {
        if (clock->epochs[i].number > clock->epochs[i].timeline->waited) return false;
    }
    return true;
}

struct cursor {
    const struct epoch *at, *end;
};

static struct cursor cursor_in(const struct clock *clock) {
    return clock ? (struct cursor){clock->epochs, clock->epochs + clock->count} : (struct cursor){0};
}

static uint64_t take(struct cursor *cursor, const struct timeline *timeline) {
    return cursor->at != cursor->end && cursor->at->timeline == timeline ? cursor->at++->number : 0;
}

bool clock_join(struct clock **clock, const struct timeline *own, const struct clock *other, struct epoch more) {
    static struct epoch merged[TIMELINES_MAX];
    struct cursor cursors[] = {cursor_in(*clock), cursor_in(other), {&more, &more + (more.timeline != NULL)}};
    size_t count = 0;
    bool has_news = false;
    for (;;) {
        struct timeline *next = NULL;
        for (size_t i = 0; i < COUNT_OF(cursors); i++) {
            if (cursors[i].at != cursors[i].end && (!next || cursors[i].at->timeline < next))
                next = cursors[i].at->timeline;
        }
        if (!next) break;
        uint64_t known = take(&cursors[0], next);
        uint64_t number = max_u64(known, max_u64(take(&cursors[1], next), take(&cursors[2], next)));
        if (next == own || number <= next->waited) continue;
        has_news |= number > known;
        merged[count++] = (struct epoch){next, number};
    }
    if (!has_news) return true;
    struct clock *joined = malloc(size_for(count));
    if (!joined) return false;
    *joined = (struct clock){1, count};
    memcpy(joined->epochs, merged, count * sizeof *merged);
    bytes += size_for(count);
    clock_release(*clock);
    *clock = joined;
    return true;
}
