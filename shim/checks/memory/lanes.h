/* The work on pieces that is put off until the program next uses their stream, so that one kernel does all of it and
 * nobody waits. A lane holds that of one stream. Hold lanes_lock, but for lanes_find, lanes_read and
 * queued_has_finished. */
#pragma once

#include <sys/queue.h>

#include "state/pieces.h"
#include "state/streams.h"

#define SOME_PIECES "overruns of some pieces of pools"

TAILQ_HEAD(watches, watch);

/* What we keep of a piece that needs a fill or has zones. */
struct watch {
    TAILQ_ENTRY(watch) link;
    struct watches *list; /* that it is in, or null */
    struct piece piece;
    struct lane *lane;
    struct lane *also_used_on; /* the last other one whose stream was given the piece after its fill; or null */
    bool wants_unwritten;      /* the fill of uninit */
    bool is_used;              /* its own stream was given it; this is only noted once `lanes.are_unordered` */
    bool has_ended;            /* so that its lane frees it */

    /* Set as its fill is queued. */
    struct context *context;
    struct stream *filled_on; /* null in a capture */
    uint64_t filled;          /* the position after the fill */

    struct padded *armed; /* while its zones are in the table of its context */
};

/* Where a kernel of ours lies in a stream. */
struct queued {
    struct stream *stream; /* or null */
    uint64_t end;
};

struct lane {
    struct lane *next;
    void *handle;     /* null for the pieces whose stream is not known */
    pthread_t thread; /* whose own stream that is, or 0 */
    int gpu;
    atomic_bool has_had_pieces;
    struct watches unfilled, unscanned;
    uint64_t births;       /* lanes.births when its last scans were queued */
    uint64_t disturbed_at; /* by history_clock: other work than its own came while it held some */
    struct queued last, last_scan, marked_scan, called_off;
    struct queued exclusive; /* the last that counts on no other stream using its pieces meanwhile */
};

extern struct lanes {
    struct lane *_Atomic first;
    struct watches filled;   /* and not yet armed */
    struct watches captured; /* filled in a capture, and live */
    uint64_t births;
    atomic_bool are_unordered; /* see crossings_before_work */
} lanes;

#define FOR_EACH_LANE(each) \
    for (struct lane *each = lanes.first; each; each = each->next) /* NOLINT(bugprone-macro-parentheses) */

void lanes_lock(void);
void lanes_unlock(void);

/* Null if there is none, or for the second no room for one. */
struct lane *lanes_find(void *handle, int gpu);
struct lane *lanes_get(void *handle, int gpu);

/* Copies a field of a lane. */
struct queued lanes_read(const struct queued *queued);

/* `list` can be null. */
void watch_move(struct watch *watch, struct watches *list);

/* Gives up on its zones, and frees it if it has ended. */
void watch_drop(struct watch *watch);

/* Says in the coverage that some pieces do not get the fill of uninit. Call it without lanes_lock. */
void lanes_tell_unwritten(const char *reason);
extern const char WRITTEN_FIRST[];

static inline bool lane_has_work(const struct lane *lane) {
    return !TAILQ_EMPTY(&lane->unfilled) || !TAILQ_EMPTY(&lane->unscanned);
}

static inline bool queued_has_finished(struct queued queued) {
    return !queued.stream || queued.stream->history.finished >= queued.end;
}
