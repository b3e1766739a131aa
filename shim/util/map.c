#include "util/map.h"

#include <search.h>
#include <stdlib.h>

struct pair {
    uint64_t key;
    void *value;
};

static int compare(const void *left, const void *right) {
    uint64_t a = ((const struct pair *)left)->key;
    uint64_t b = ((const struct pair *)right)->key;
    return (a > b) - (a < b);
}

static struct pair *find(const struct map *map, uint64_t key) {
    struct pair **node = tfind(&(struct pair){.key = key}, &map->root, compare);
    return node ? *node : NULL;
}

void *map_get(const struct map *map, uint64_t key) {
    struct pair *pair = find(map, key);
    return pair ? pair->value : NULL;
}

bool map_put(struct map *map, uint64_t key, void *value) {
    struct pair *pair = find(map, key);
    if (pair) {
        pair->value = value;
        return true;
    }
    pair = malloc(sizeof *pair);
    if (!pair) return false;
    *pair = (struct pair){key, value};
    if (!tsearch(pair, &map->root, compare)) {
        free(pair);
        return false;
    }
    map->count++;  // NOLINT(clang-analyzer-unix.Malloc): the tree owns the pair
    return true;
}

size_t map_count_up(struct map *map, uint64_t key) {
    uintptr_t count = (uintptr_t)map_get(map, key) + 1;
    map_put(map, key, (void *)count);
    return count;
}

void *map_take(struct map *map, uint64_t key) {
    struct pair *pair = find(map, key);
    if (!pair) return NULL;
    void *value = pair->value;
    tdelete(pair, &map->root, compare);
    free(pair);
    map->count--;
    return value;
}

void map_clear(struct map *map) {
    tdestroy(map->root, free);
    *map = (struct map){0};
}
