#include "state/pieces.h"

#include <search.h>
#include <stdlib.h>

#include "process/budget.h"
#include "process/coverage.h"
#include "process/fork_guard.h"
#include "process/mutex.h"
#include "state/history.h"
#include "state/notices.h"
#include "util/hash.h"

enum { FREED_KEPT = 1 << 14, CAPTURED_KEPT = 1 << 17, ALLOCATORS_MAX = 8, TREE_NODE_BYTES = 64, RECENT = 4096 };

/* A freed piece stays in the tree until another overlaps it. */
struct node {
    struct piece piece;
    void *_Atomic watch; /* see NOTICE_PIECE_BORN */
    uint64_t number;     /* in the log of captured pieces */
    struct node *ended;  /* the next of a list that has left the tree */
};

struct log {
    struct piece *items;
    size_t capacity;
    uint64_t count;
};

STATIC_MUTEX(mutex, RANK_ALLOCATIONS);
static void *root;
static struct node *recent[RECENT]; /* by their starts, which most pointers are; the tree is mostly out of the cache */
static struct log freed = {.capacity = FREED_KEPT}, captured = {.capacity = CAPTURED_KEPT};
static _Atomic uint64_t version;
static _Atomic uintptr_t lowest = UINTPTR_MAX, highest;

static atomic_bool accounted_for[LIBRARY_COUNT];
static struct { _Atomic uintptr_t start, size; } allocators[ALLOCATORS_MAX];
static _Atomic size_t allocator_count;

void pieces_account_for(enum library library) { accounted_for[library] = true; }

bool pieces_are_accounted_for(enum library library) { return accounted_for[library]; }

void pieces_add_allocator(uintptr_t start, size_t size) {
    size_t index = allocator_count++ % ALLOCATORS_MAX;
    allocators[index].start = start;
    allocators[index].size = size;
}

bool pieces_is_allocator(const struct raw_stack *stack) {
    for (size_t i = 0; stack && i < min_u64(allocator_count, ALLOCATORS_MAX); i++) {
        for (size_t k = 0; k < stack->depth; k++) {
            if (stack->addresses[k] - allocators[i].start < allocators[i].size) return true;
        }
    }
    return false;
}

bool pieces_exist(void) { return highest > 0; }

uint64_t pieces_version(void) { return version; }

static void unlock_changed(void) {
    atomic_store_explicit(&version, version + 1, memory_order_release);
    mutex_unlock(&mutex);
}

static struct piece *log_item(const struct log *log, uint64_t number) { return &log->items[number % log->capacity]; }

static uint64_t log_oldest(const struct log *log) { return log->count - min_u64(log->count, log->capacity); }

static void log_add(struct log *log, const struct piece *piece) {
    if (!log->items && !(log->items = calloc(log->capacity, sizeof *log->items))) return;
    *log_item(log, log->count++) = *piece;
    prefetch(log_item(log, log->count + 1), sizeof *piece);
}

/* Pieces that overlap are equal. */
HOT static int compare(const void *left, const void *right) {
    return piece_end(left) <= piece_first(right) ? -1 : piece_first(left) >= piece_end(right);
}

static struct node *overlapping(uintptr_t start, uintptr_t end) {
    struct piece key;
    key.allocation.start = start;
    key.allocation.size = end - start;
    key.front = key.back = 0;
    struct node **node = start < end ? tfind(&key, &root, compare) : NULL;
    return node ? *node : NULL;
}

static struct node **recent_at(uintptr_t start) { return &recent[hash_mix(0, start) % RECENT]; }

static bool reaches(const struct piece *piece, uintptr_t address) {
    return address >= piece_first(piece) && address < piece_end(piece);
}

HOT static struct node *node_at(uintptr_t address) {
    struct node *node = *recent_at(address);
    return node && reaches(&node->piece, address) ? node : overlapping(address, address + 1);
}

static void forget_recent(const struct node *node) {
    struct node **place = recent_at(node->piece.allocation.start);
    if (*place == node) *place = NULL;
}

static void take_out(struct node *node, struct node **ended) {
    forget_recent(node);
    tdelete(node, &root, compare);
    node->ended = *ended;
    *ended = node;
}

HOT static void discard(struct node *ended) {
    for (struct node *node; (node = ended); free(node)) {
        ended = node->ended;
        if (node->watch) notices_send(NOTICE_PIECE_ENDED, &(struct notice){.watch = &node->watch});
        budget_give_back(BUDGET_ALLOCATIONS, sizeof *node + TREE_NODE_BYTES);
    }
}

static struct node *new_node(const struct piece *piece) {
    if (!budget_take(BUDGET_ALLOCATIONS, sizeof(struct node) + TREE_NODE_BYTES)) return NULL;
    struct node *node = malloc(sizeof *node);
    if (node) *node = (struct node){.piece = *piece};
    if (node && tsearch(node, &root, compare)) return node;
    budget_give_back(BUDGET_ALLOCATIONS, sizeof *node + TREE_NODE_BYTES);
    free(node);
    return NULL;
}

/* A pool mostly gives out the very range that it has taken back. */
static struct node *insert(const struct piece *piece, struct node **ended) {
    struct node *old = *recent_at(piece->allocation.start);
    if (old && !reaches(&old->piece, piece->allocation.start)) old = NULL;
    for (; old || (old = overlapping(piece_first(piece), piece_end(piece))); old = NULL) {
        if (old->piece.release.clock && piece_first(&old->piece) <= piece_first(piece) &&
            piece_end(&old->piece) >= piece_end(piece)) {
            forget_recent(old);
            old->piece = *piece;
            return old;
        }
        take_out(old, ended);
    }
    return new_node(piece);
}

static bool can_hold_pieces(const struct allocation *segment) {
    return segment->kind != ALLOCATION_PINNED && segment->kind != ALLOCATION_REGISTERED &&
           segment->kind != ALLOCATION_GRAPH && segment->kind != ALLOCATION_IPC;
}

/* A piece can lie in several mappings, which the pool unmaps one by one. */
static bool place(struct piece *piece, bool borrows_front) {
    struct allocation segment;
    uintptr_t start = piece->allocation.start;
    uintptr_t end = allocation_end(&piece->allocation);
    unsigned marks = POOLED_HAS_PIECES | (piece->born.capture ? POOLED_IS_REPLAYED : 0);
    if (!allocations_find(start, &segment) || !can_hold_pieces(&segment)) return false;
    piece->allocation.gpu = segment.gpu;
    piece->allocation.owner = segment.owner;
    piece->allocation.on_host = segment.on_host;
    bool has_room =
        start - segment.start >= piece->front || (start == segment.start && segment.pooled & POOLED_HAS_ROOM);
    if (!has_room || (borrows_front && !(segment.pooled & POOLED_IS_SEGMENT))) piece->front = 0;
    for (;;) {
        if (marks & ~segment.pooled) allocations_mark(segment.start, marks);
        piece->is_replayed |= (segment.pooled | marks) & POOLED_IS_REPLAYED;
        uintptr_t reached = allocation_end(&segment);
        if (reached >= end + piece->back) return true;
        if (segment.kind == ALLOCATION_VIRTUAL && allocations_find(reached, &segment)) continue;
        piece->back = 0;
        return reached >= end;
    }
}

static bool holds_live_piece(uintptr_t start, uintptr_t end) {
    const struct node *node = overlapping(start, end);
    return node && (!node->piece.release.clock || holds_live_piece(start, max_u64(start, piece_first(&node->piece))) ||
                    holds_live_piece(piece_end(&node->piece), end));
}

/* A program can be wrong about the room that it declares. Returns whether any was not free. */
static bool leave_out_taken_room(struct piece *piece) {
    bool lacks_front = holds_live_piece(piece_first(piece), piece->allocation.start);
    bool lacks_back = holds_live_piece(allocation_end(&piece->allocation), piece_end(piece));
    if (lacks_front) piece->front = 0;
    if (lacks_back) piece->back = 0;
    return lacks_front || lacks_back;
}

HOT uint64_t pieces_add(struct piece piece, bool borrows_front) {
    if (piece.stream && captures_include(piece.stream)) piece.born.capture = captures_begun();
    if (!piece.allocation.size || !place(&piece, borrows_front)) return 0;
    struct node *ended = NULL;
    mutex_lock(&mutex);
    bool lacks_room = !borrows_front && leave_out_taken_room(&piece);
    piece.born.clock = history_tick();
    struct node *node = insert(&piece, &ended);
    if (node) node->number = captured.count;
    *recent_at(piece.allocation.start) = node;
    if (piece.born.capture) log_add(&captured, &piece);
    if (piece_first(&piece) < lowest) lowest = piece_first(&piece);
    if (piece_end(&piece) > highest) highest = piece_end(&piece);
    unlock_changed();
    discard(ended);
    if (lacks_room) coverage_add_loss(1, "they overlap a live piece or its zones", "some zones that a pool declared");
    if (!node) coverage_add_loss(1, "the table of allocations is full", "the edges of some pieces of pools");
    if (piece.is_replayed && !piece.born.capture)
        coverage_add_gap("graphs use their memory too", "pieces that a graph's pool gave out after its capture");
    notices_send(NOTICE_PIECE_BORN, &(struct notice){.piece = &piece, .watch = node ? &node->watch : NULL});
    return node ? piece.born.clock : 0;
}

HOT void pieces_free(uintptr_t start, uint64_t born, struct site site, const char *call) {
    struct piece piece;
    void *_Atomic watch = NULL;
    mutex_lock(&mutex);
    struct node *node = node_at(start);
    if (node && node->piece.allocation.start == start && !node->piece.release.clock &&
        (!born || born == node->piece.born.clock)) {
        node->piece.release = (struct release){site, call, history_tick()};
        piece = node->piece;
        watch = node->watch;
        node->watch = NULL;
        if (!piece.is_replayed) log_add(&freed, &piece);
        if (piece.born.capture && node->number >= log_oldest(&captured) && node->number < captured.count)
            *log_item(&captured, node->number) = piece;
    }
    unlock_changed();
    if (watch) notices_send(NOTICE_PIECE_ENDED, &(struct notice){.piece = &piece, .watch = &watch});
}

void pieces_forget(uintptr_t start, uintptr_t end) {
    struct node *ended = NULL;
    if (!pieces_exist()) return;
    mutex_lock(&mutex);
    for (struct node *node; (node = overlapping(start, end));) take_out(node, &ended);
    unlock_changed();
    discard(ended);
}

/* What twalk cannot pass to its callback. */
static struct {
    const struct context *owner;
    struct node *owned;
    allocation_visitor *visit;
    void *data;
} walk;

static void list_owned(const void *tree_node, VISIT order, UNUSED int depth) {
    struct node *node = *(struct node *const *)tree_node;
    if ((order != postorder && order != leaf) || node->piece.allocation.owner != walk.owner) return;
    node->ended = walk.owned;
    walk.owned = node;
}

void pieces_forget_owned(const struct context *owner) {
    mutex_lock(&mutex);
    walk.owner = owner;
    walk.owned = NULL;
    twalk(root, list_owned);
    struct node *ended = walk.owned;
    for (struct node *node = ended; node; node = node->ended) {
        forget_recent(node);
        tdelete(node, &root, compare);
    }
    unlock_changed();
    discard(ended);
}

static void visit_live(const void *tree_node, VISIT order, UNUSED int depth) {
    const struct piece *piece = *(struct piece *const *)tree_node;
    if ((order == postorder || order == leaf) && !piece->release.clock && !piece->is_replayed)
        walk.visit(&piece->allocation, walk.data);
}

void pieces_visit(allocation_visitor *visit, void *data) {
    mutex_lock(&mutex);
    walk.visit = visit;
    walk.data = data;
    twalk(root, visit_live);
    mutex_unlock(&mutex);
}

/* The holder may be a thread that a collector has stopped while another handles a fault. */
HOT static bool lock_to_read(uintptr_t address) {
    return address >= lowest && address < highest && (mutex_try_lock(&mutex) || mutex_lock_within(&mutex, 1));
}

static bool give(const struct piece *piece, struct piece *found) {
    if (piece) *found = *piece;
    mutex_unlock(&mutex);
    return piece != NULL;
}

static const struct piece *last_at(uintptr_t address) {
    const struct node *node = node_at(address);
    return node && !node->piece.is_replayed ? &node->piece : NULL;
}

HOT bool pieces_find(uintptr_t address, struct piece *found) {
    return lock_to_read(address) && give(last_at(address), found);
}

void pieces_visit_watch(uintptr_t address, void (*visit)(void *watch, void *data), void *data) {
    if (!lock_to_read(address)) return;
    const struct node *node = node_at(address);
    if (node && node->watch && piece_holds(&node->piece, address)) visit(node->watch, data);
    mutex_unlock(&mutex);
}

static uint64_t first_captured_after(struct moment moment) {
    uint64_t end = log_oldest(&captured);
    for (uint64_t later = captured.count; end < later;) {
        uint64_t middle = end + (later - end) / 2;
        if (log_item(&captured, middle)->born.clock <= moment.clock) {
            end = middle + 1;
        } else {
            later = middle;
        }
    }
    return end;
}

static const struct piece *captured_at(uintptr_t address, struct moment moment) {
    for (uint64_t end = first_captured_after(moment);
         end > log_oldest(&captured) && log_item(&captured, end - 1)->born.capture == moment.capture; end--) {
        if (reaches(log_item(&captured, end - 1), address)) return log_item(&captured, end - 1);
    }
    return NULL;
}

/* Of those at one address, a later one was also freed later. */
static const struct piece *freed_at(uintptr_t address, uint64_t clock) {
    for (uint64_t end = freed.count; end > log_oldest(&freed); end--) {
        const struct piece *piece = log_item(&freed, end - 1);
        if (reaches(piece, address) && piece->born.clock <= clock) return piece;
    }
    return NULL;
}

bool pieces_find_as_of(uintptr_t address, struct moment moment, struct piece *found) {
    struct allocation segment;
    unsigned pooled = allocations_find(address, &segment) ? segment.pooled : POOLED_HAS_PIECES;
    if (!(pooled & POOLED_HAS_PIECES) || !lock_to_read(address)) return false;
    const struct piece *piece = last_at(address);
    if (piece && piece->born.clock <= moment.clock) return give(piece, found);
    piece = moment.capture && pooled & POOLED_IS_REPLAYED ? captured_at(address, moment) : NULL;
    if (piece) return give(piece, found);
    piece = freed_at(address, moment.clock);
    return give(piece && pooled & POOLED_IS_REPLAYED && piece_was_freed_by(piece, moment.clock) ? NULL : piece, found);
}

static const struct piece *next_captured(uintptr_t address, struct moment moment) {
    for (uint64_t at = first_captured_after(moment);
         at < captured.count && log_item(&captured, at)->born.capture == moment.capture; at++) {
        if (piece_holds(log_item(&captured, at), address)) return log_item(&captured, at);
    }
    return NULL;
}

bool pieces_find_next(uintptr_t address, struct moment moment, struct piece *found) {
    uint64_t clock = moment.clock;
    if (!lock_to_read(address)) return false;
    if (moment.capture) return give(next_captured(address, moment), found);
    const struct node *node = node_at(address);
    const struct piece *first = node && piece_holds(&node->piece, address) ? &node->piece : NULL;
    for (uint64_t end = freed.count; end > log_oldest(&freed) && log_item(&freed, end - 1)->release.clock > clock;
         end--) {
        const struct piece *piece = log_item(&freed, end - 1);
        if (piece_holds(piece, address) && piece->born.clock > clock) first = piece;
    }
    return give(first && first->born.clock > clock ? first : NULL, found);
}

bool pieces_were_freed_there(const struct piece *piece, const void *stream, uint64_t clock) {
    bool were_any = false;
    mutex_lock(&mutex);
    for (uint64_t end = freed.count; !were_any && end > log_oldest(&freed); end--) {
        const struct piece *earlier = log_item(&freed, end - 1);
        if (earlier->release.clock <= clock) break;
        were_any = earlier->stream == stream && compare(earlier, piece) == 0;
    }
    mutex_unlock(&mutex);
    return were_any;
}

static void forget(void) {
    if (root) memset((void *)recent, 0, sizeof recent);
    root = NULL;
    freed.count = captured.count = 0;
}

IN_FORKED_CHILD(forget)
