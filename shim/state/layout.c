#include "state/layout.h"

enum { WORD = sizeof(uintptr_t), HANDLE_WORDS = 8, HOLDER_WORDS = 128, NODE_WORDS = 24, SEMAPHORE_WORDS = 8 };

struct layout driver_layout;

static bool is_token(struct token token) {
    uint32_t value;
    return peek_is_pointer((uintptr_t)token.slot, sizeof value) && progress_is_end(token.finished) &&
           peek(&value, (uintptr_t)token.slot, sizeof value);
}

struct token layout_token_in(const struct layout *layout, uintptr_t holder) {
    struct stored_token stored;
    peek(&stored, holder + layout->token_at, sizeof stored);
    struct token token = {stored.slot, stored.finished, TOKEN_OF_KERNEL};
    return is_token(token) ? token : (struct token){0};
}

struct token layout_token_of_node(const struct layout *layout, uintptr_t node) {
    uintptr_t words[NODE_WORDS];
    uint32_t generation;
    if (layout->semaphore_at == NO_OFFSET || !peek_is_pointer(node, WORD)) return (struct token){0};
    peek(words, node, sizeof words);
    memcpy(&generation, (const char *)words + layout->generation_at, sizeof generation);
    uintptr_t semaphore = words[layout->semaphore_at / WORD];
    uintptr_t slot = peek_is_pointer(semaphore, WORD) ? peek_word(semaphore + layout->slot_at) : 0;
    struct token token = {(const _Atomic uint32_t *)slot, progress_end_of(generation), TOKEN_OF_KERNEL};
    return is_token(token) ? token : (struct token){0};
}

struct proposals {
    struct layout *items;
    size_t count;
};

/* A search runs past an object's end into its neighbours on the heap, and so finds ways that hold by chance alone.
 * The true way is the one whose pointer comes closest to the token. */
static bool is_likelier(const struct layout *a, const struct layout *b) {
    return a->token_at != b->token_at ? a->token_at < b->token_at : a->holder_at < b->holder_at;
}

static void propose(struct proposals *proposals, struct layout layout) {
    size_t at = proposals->count;
    for (; at > 0 && is_likelier(&layout, &proposals->items[at - 1]); at--) {
        if (at < PROPOSALS_MAX) proposals->items[at] = proposals->items[at - 1];
    }
    if (at < PROPOSALS_MAX) proposals->items[at] = layout;
    proposals->count = min_u64(proposals->count + 1, PROPOSALS_MAX);
}

static void search_holder(struct proposals *proposals, struct layout layout, uintptr_t holder, size_t word_count) {
    uintptr_t words[OBJECT_WORDS];
    peek(words, holder, word_count * WORD);
    for (size_t i = 0; i + 1 < word_count; i++) {
        struct token token = {(const _Atomic uint32_t *)words[i], (uint32_t)words[i + 1], TOKEN_OF_KERNEL};
        layout.token_at = (int)(i * WORD);
        if (is_token(token) && (uint32_t)peek_word(words[i]) == token.finished) propose(proposals, layout);
    }
}

static void search_object(struct proposals *proposals, int object_at, uintptr_t object) {
    struct layout layout = {object_at, NO_OFFSET, .id_at = NO_OFFSET, .semaphore_at = NO_OFFSET};
    uintptr_t words[OBJECT_WORDS];
    search_holder(proposals, layout, object, OBJECT_WORDS);
    peek(words, object, sizeof words);
    for (size_t i = 0; i < OBJECT_WORDS; i++) {
        layout.holder_at = (int)(i * WORD);
        if (peek_is_pointer(words[i], WORD)) search_holder(proposals, layout, words[i], HOLDER_WORDS);
    }
}

size_t layout_propose(void *handle, struct layout items[PROPOSALS_MAX]) {
    struct proposals proposals = {items, 0};
    for (int at = 0; at < HANDLE_WORDS * WORD; at += WORD) {
        uintptr_t object = peek_word((uintptr_t)handle + at);
        if (peek_is_pointer(object, WORD)) search_object(&proposals, at, object);
    }
    search_object(&proposals, NO_OFFSET, (uintptr_t)handle);
    return proposals.count;
}

static int find_id(const struct layout_sample *samples, size_t count) {
    uintptr_t words[OBJECT_WORDS];
    peek(words, samples->object, sizeof words);
    for (size_t at = 0; samples->id && at < OBJECT_WORDS; at++) {
        bool fits = words[at] == samples->id;
        for (size_t i = 1; fits && i < count; i++) fits = peek_word(samples[i].object + at * WORD) == samples[i].id;
        if (fits) return (int)(at * WORD);
    }
    return NO_OFFSET;
}

static bool has_node(const struct layout *layout, const struct layout_sample *sample) {
    uintptr_t words[OBJECT_WORDS];
    peek(words, sample->object, sizeof words);
    for (size_t i = 0; i < OBJECT_WORDS; i++) {
        struct token token = layout_token_of_node(layout, words[i]);
        if (token.slot == sample->token.slot && token.finished == sample->token.finished) return true;
    }
    return false;
}

/* `node` leads to the slot of the first sample. */
static bool find_generation(struct layout *layout, const uintptr_t *node, const struct layout_sample *samples,
                            size_t count) {
    uint32_t halves[2 * NODE_WORDS];
    memcpy(halves, node, sizeof halves);
    for (size_t at = 0; at < COUNT_OF(halves); at++) {
        bool fits = progress_end_of(halves[at]) == samples->token.finished;
        layout->generation_at = (int)(at * sizeof *halves);
        for (size_t i = 1; fits && i < count; i++) fits = has_node(layout, &samples[i]);
        if (fits) return true;
    }
    return false;
}

static bool try_node(struct layout *layout, uintptr_t address, const struct layout_sample *samples, size_t count) {
    uintptr_t node[NODE_WORDS];
    peek(node, address, sizeof node);
    for (size_t i = 0; i < NODE_WORDS; i++) {
        uintptr_t semaphore[SEMAPHORE_WORDS];
        if (!peek_is_pointer(node[i], WORD) || !peek(semaphore, node[i], sizeof semaphore)) continue;
        for (size_t j = 0; j < SEMAPHORE_WORDS; j++) {
            layout->semaphore_at = (int)(i * WORD);
            layout->slot_at = (int)(j * WORD);
            if (semaphore[j] == (uintptr_t)samples->token.slot && find_generation(layout, node, samples, count))
                return true;
        }
    }
    return false;
}

void layout_complete(struct layout *layout, const struct layout_sample *samples, size_t count) {
    uintptr_t words[OBJECT_WORDS];
    layout->id_at = find_id(samples, count);
    peek(words, samples->object, sizeof words);
    for (size_t i = 0; i < OBJECT_WORDS; i++) {
        if (peek_is_pointer(words[i], WORD) && try_node(layout, words[i], samples, count)) return;
    }
    layout->semaphore_at = NO_OFFSET;
}
