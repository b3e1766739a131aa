#include "process/thread_memory.h"

#include <pthread.h>
#include <stdlib.h>

struct block {
    struct block *next;
    void **slot;
    void (*at_end)(void *memory);
    max_align_t memory[];
};

static pthread_key_t blocks;
static bool has_key;

static void release(void *first) {
    for (struct block *block = first, *next; block; block = next) {
        next = block->next;
        if (block->at_end) block->at_end(block->memory);
        *block->slot = NULL;
        free(block);
    }
}

static void make_key(void) { has_key = pthread_key_create(&blocks, release) == 0; }

/* Destructors run in the order of their keys, so `at_end` comes while the driver still knows the thread. */
ON_LOAD static void make_key_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
}

void *thread_memory_alloc(void **slot, size_t size, void (*at_end)(void *memory)) {
    make_key_once();
    struct block *block = has_key ? calloc(1, sizeof *block + size) : NULL;
    if (!block) return NULL;
    *block = (struct block){pthread_getspecific(blocks), slot, at_end};
    pthread_setspecific(blocks, block);
    return *slot = block->memory;
}
