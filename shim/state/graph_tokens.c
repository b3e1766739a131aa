#include "state/graph_tokens.h"

#include <stdlib.h>

#include "state/streams.h"

/* A wide search takes about a millisecond, which a program that makes graphs in a loop must not pay for each. */
enum { WORD = sizeof(uintptr_t), GRAPH_WORDS = 32, PART_WORDS = 64, SEARCHES_MAX = 3, WIDE_SEARCHES_MAX = 16 };

/* The ways that have led to a graph's own node. */
static uint16_t known_ways[4][2];
static size_t known_count;
static unsigned wide_searches;

static void consider(struct graph_search *search, uintptr_t node, uint16_t first, uint16_t second) {
    for (size_t i = 0; i < search->count; i++) {
        struct candidate *same = &search->candidates[i];
        if (same->node != node) continue;
        if (second < same->way[1]) *same = (struct candidate){node, same->token, {first, second}};
        return;
    }
    struct token token = layout_token_of_node(&driver_layout, node);
    if (token.slot && search->count < CANDIDATES_MAX)
        search->candidates[search->count++] = (struct candidate){node, token, {first, second}};
}

static void search_known_ways(struct graph_search *search, uintptr_t graph) {
    for (size_t i = 0; i < min_u64(known_count, COUNT_OF(known_ways)); i++) {
        const uint16_t *way = known_ways[i];
        consider(search, peek_word(peek_word(graph + (size_t)way[0] * WORD) + (size_t)way[1] * WORD), way[0], way[1]);
    }
}

static void search_widely(struct graph_search *search, uintptr_t graph) {
    uintptr_t parts[GRAPH_WORDS];
    peek(parts, graph, sizeof parts);
    for (size_t i = 0; i < GRAPH_WORDS; i++) {
        uintptr_t words[PART_WORDS];
        if (!peek_is_pointer(parts[i], WORD) || !peek(words, parts[i], sizeof words)) continue;
        for (size_t j = 0; j < PART_WORDS; j++) consider(search, words[j], (uint16_t)i, (uint16_t)j);
    }
}

NOINLINE struct graph_search *graph_token_search(struct graph_source *source, void *handle) {
    if (source->node || source->searches >= SEARCHES_MAX || driver_layout.semaphore_at == NO_OFFSET) return NULL;
    struct graph_search *search = malloc(sizeof *search + CANDIDATES_MAX * sizeof *search->candidates);
    if (!search) return NULL;
    *search = (struct graph_search){history_clock(), 0};
    search_known_ways(search, (uintptr_t)handle);
    bool is_wide = !search->count || source->searches > 0;
    if (is_wide && wide_searches < WIDE_SEARCHES_MAX) {
        wide_searches++;
        search_widely(search, (uintptr_t)handle);
    }
    source->searches++;
    return search;
}

/* A search also meets the nodes of other graphs and of streams, which another thread could have moved on. */
static bool was_alone(const struct graph_search *search, const struct stream *own) {
    bool is_alone = true;
    FOR_EACH_STREAM(other) {
        is_alone &= !other->calls_running && (other == own || other->history.submitted == history_end(&other->history));
    }
    return is_alone && history_clock() == search->clock;
}

static void remember_way(const uint16_t way[2]) {
    bool is_known = false;
    for (size_t i = 0; i < min_u64(known_count, COUNT_OF(known_ways)); i++)
        is_known |= memcmp(known_ways[i], way, sizeof *known_ways) == 0;
    if (!is_known) memcpy(known_ways[known_count++ % COUNT_OF(known_ways)], way, sizeof *known_ways);
}

static bool is_next(struct token token, struct token last) {
    return token.slot == last.slot && token.finished - last.finished == progress_end_of(1) - progress_end_of(0);
}

COLD static struct token settle(struct graph_source *source, const struct graph_search *search, struct stream *stream,
                                bool is_one_kernel) {
    const struct candidate *own = NULL;
    struct token token = {0};
    size_t moved = 0;
    for (const struct candidate *each = search->candidates; each < search->candidates + search->count; each++) {
        struct token now = layout_token_of_node(&driver_layout, each->node);
        if (!is_next(now, each->token) || slot_range_holds(history_slots(&stream->history), now.slot)) continue;
        if (moved++ > 0 && each->way[1] >= own->way[1]) continue;
        own = each;
        token = now;
    }
    if (!own || !was_alone(search, stream)) return (struct token){0};
    remember_way(own->way);
    token.kind = is_one_kernel && moved == 1 ? TOKEN_OF_GRAPH : TOKEN_OF_PART;
    *source = (struct graph_source){own->node, peek_word(own->node + driver_layout.semaphore_at), token, 0};
    return token;
}

/* A generation that has grown by more includes another thread's launch of the same graph. */
NOINLINE struct token graph_token_take(struct graph_source *source, const struct graph_search *search,
                                       struct stream *stream, bool is_one_kernel) {
    if (search) return settle(source, search, stream, is_one_kernel);
    if (!source->node) return (struct token){0};
    if (*(const uintptr_t *)(source->node + driver_layout.semaphore_at) != source->semaphore) {
        *source = (struct graph_source){0};
        return (struct token){0};
    }
    struct token last = source->last;
    source->last.finished = progress_end_of(*(const uint32_t *)(source->node + driver_layout.generation_at));
    return is_next(source->last, last) ? source->last : (struct token){0};
}
