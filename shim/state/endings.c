#include "state/endings.h"

void endings_add_wait(struct endings *endings, struct finished_wait wait) {
    for (size_t i = 0; i < min_u64(endings->wait_count, WAITS_KEPT); i++) {
        struct finished_wait *known = &endings->waits[i];
        if (known->awaited.history != wait.awaited.history) continue;
        if (known->awaited.position < wait.awaited.position) *known = wait;
        return;
    }
    endings->waits[endings->wait_count++ % WAITS_KEPT] = wait;
}

size_t endings_get_launches(const struct endings *endings, struct finished_launch launches[ENDINGS_KEPT]) {
    size_t count = min_u64(endings->launch_count, ENDINGS_KEPT);
    for (size_t i = 0; i < count; i++) launches[i] = endings->launches[(endings->launch_count - 1 - i) % ENDINGS_KEPT];
    return count;
}

size_t endings_get_awaited(const struct endings *endings, uint64_t position, struct point awaited[WAITS_KEPT]) {
    size_t count = 0;
    for (size_t i = 0; i < min_u64(endings->wait_count, WAITS_KEPT); i++) {
        if (endings->waits[i].position < position) awaited[count++] = endings->waits[i].awaited;
    }
    return count;
}
