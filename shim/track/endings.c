#include "track/endings.h"

void endings_add_wait(struct endings *endings, struct point awaited) {
    for (size_t i = 0; i < smaller(endings->wait_count, WAITS_KEPT); i++) {
        struct point *known = &endings->awaited[i];
        if (known->history != awaited.history) continue;
        known->position = larger(known->position, awaited.position);
        return;
    }
    endings->awaited[endings->wait_count++ % WAITS_KEPT] = awaited;
}

bool endings_awaited(const struct endings *endings, struct point point) {
    for (size_t i = 0; i < smaller(endings->wait_count, WAITS_KEPT); i++) {
        if (point_covers(endings->awaited[i], point)) return true;
    }
    return false;
}

size_t endings_get(const struct endings *endings, struct finished_launch launches[ENDINGS_KEPT]) {
    size_t count = smaller(endings->launch_count, ENDINGS_KEPT);
    for (size_t i = 0; i < count; i++) launches[i] = endings->launches[(endings->launch_count - 1 - i) % ENDINGS_KEPT];
    return count;
}
