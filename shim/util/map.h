/* A map from 64-bit keys to pointers. Zeroed, it is empty. The caller does the locking. */
#pragma once

#include "util/base.h"

enum { MAP_BYTES_PER_KEY = 64 }; /* with malloc's headers */

struct map {
    void *root;
    size_t count;
};

/* Null if the key is absent. */
void *map_get(const struct map *map, uint64_t key);

/* Adds or replaces. False if memory ran out. */
bool map_put(struct map *map, uint64_t key, void *value);

/* For a map of counts: adds one to the key's, and returns it. */
size_t map_count_up(struct map *map, uint64_t key);

/* Removes the key and returns its value, or null. */
void *map_take(struct map *map, uint64_t key);

/* Removes every key. The values stay the caller's. */
void map_clear(struct map *map);
