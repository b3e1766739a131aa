#include "state/kernel_tokens.h"

#include <limits.h>

#include "process/driver.h"
#include "state/streams.h"

enum { WORD = sizeof(uintptr_t), KEY_WORDS = 32, FAILURES_MAX = 4, PAGE = 4096 };

/* An id is a small number that anything can hold, so a slot must be there too. */
static bool is_object_of(uintptr_t object, uint64_t id) {
    if (!peek_is_pointer(object, WORD) || peek_word(object + driver_layout.id_at) != id) return false;
    uintptr_t slot = peek_word(layout_follow(object, driver_layout.holder_at) + driver_layout.token_at);
    return peek_is_pointer(slot, sizeof(uint32_t)) && peek(&(uint32_t){0}, slot, sizeof(uint32_t));
}

static uintptr_t object_in(const void *root, size_t word_count, uint64_t id) {
    uintptr_t words[KEY_WORDS];
    for (size_t first = 0; peek_is_pointer((uintptr_t)root, WORD) && first < word_count; first += KEY_WORDS) {
        peek(words, (uintptr_t)root + first * WORD, sizeof words);
        for (size_t i = 0; i < KEY_WORDS; i++) {
            if (is_object_of(words[i], id)) return words[i];
        }
    }
    return 0;
}

/* The handle of a default stream is no address. Its context points to its object, or the thread's own data does. */
static uintptr_t find_object(const struct stream *stream) {
    uint64_t id = 0;
    if (DRIVER(cuStreamGetId, stream->handle, &id) != CODE_SUCCESS) return 0;
    if (stream->handle > STREAM_PER_THREAD) {
        uintptr_t object = layout_follow((uintptr_t)stream->handle, driver_layout.object_at);
        return is_object_of(object, id) ? object : 0;
    }
    uintptr_t object = 0;
    for (pthread_key_t key = 0; stream->handle == STREAM_PER_THREAD && !object && key < PTHREAD_KEYS_MAX; key++)
        object = object_in(pthread_getspecific(key), KEY_WORDS, id);
    return object ? object : object_in(contexts_current(), OBJECT_WORDS, id);
}

COLD static struct token fail(struct token_source *source) {
    source->failures++;
    progress_miss_launch();
    return (struct token){0};
}

/* We follow pointers without a peek only in a stream that has just taken a launch, and only where a peek has been. */
COLD static bool locate(struct stream *stream) {
    struct token_source *source = &stream->tokens;
    const struct context *context = stream->context;
    bool may_try = source->failures < FAILURES_MAX && context && context->kind != CONTEXT_UNSEEN;
    source->object = may_try ? find_object(stream) : 0;
    source->holder = source->object ? layout_follow(source->object, driver_layout.holder_at) : 0;
    bool has_link = source->object && driver_layout.holder_at != NO_OFFSET;
    source->link = has_link ? (const uintptr_t *)(source->object + driver_layout.holder_at) : NULL;
    uintptr_t stored = source->holder + driver_layout.token_at;
    bool is_there = source->holder && peek(&(struct stored_token){0}, stored, sizeof(struct stored_token));
    source->stored = is_there ? (const struct stored_token *)stored : NULL;
    return is_there;
}

/* All that lies between two readable addresses less than a page apart is readable. */
COLD static bool admit_slot(struct stream *stream, const _Atomic uint32_t *slot) {
    uintptr_t address = (uintptr_t)slot;
    if (!peek_is_pointer(address, sizeof *slot) || !peek(&(uint32_t){0}, address, sizeof *slot)) return false;
    struct slot_range range = history_slots(&stream->history);
    range = (struct slot_range){min_u64(range.first, address), max_u64(range.last, address)};
    history_set_slots(&stream->history,
                      range.last - range.first < PAGE ? range : (struct slot_range){address, address});
    return true;
}

/* For a kernel that launches kernels, the holder has a step in place of the last value. The slot's node has that. */
COLD static struct token ask_node(struct token_source *source, const _Atomic uint32_t *slot) {
    uintptr_t *known = &source->nodes[(uintptr_t)slot / WORD % COUNT_OF(source->nodes)];
    struct token token = layout_token_of_node(&driver_layout, *known);
    for (size_t i = 0; token.slot != slot && driver_layout.semaphore_at != NO_OFFSET && i < OBJECT_WORDS; i++) {
        *known = peek_word(source->object + i * WORD);
        token = layout_token_of_node(&driver_layout, *known);
    }
    return token.slot == slot ? token : (struct token){0};
}

struct token kernel_token_take(struct stream *stream) {
    struct token_source *source = &stream->tokens;
    if ((!source->stored || (source->link && *source->link != source->holder)) && !locate(stream)) return fail(source);
    struct token token = {source->stored->slot, source->stored->finished, TOKEN_OF_KERNEL};
    if (!slot_range_holds(history_slots(&stream->history), token.slot) && !admit_slot(stream, token.slot))
        return fail(source);
    if (!progress_is_end(token.finished) && source->failures < FAILURES_MAX) token = ask_node(source, token.slot);
    bool is_new = token.slot != source->last.slot || token.finished != source->last.finished;
    if (!token.slot || !progress_is_end(token.finished) || !is_new) return fail(source);
    return source->last = token;
}
