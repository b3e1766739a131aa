#include "state/notices.h"

#include "process/lock_ranks.h"
#include "process/options.h"

atomic_bool work_is_announced, copy_is_announced;

static notice_handler *_Atomic listeners[NOTICE_COUNT][CHECK_COUNT + 1];

void notices_listen(enum notice_kind kind, notice_handler *handler) {
    ASSERT_LOCKED("add a listener");
    size_t at = 0;
    while (listeners[kind][at] && listeners[kind][at] != handler) at++;
    listeners[kind][at] = handler;
}

HOT NOINLINE void notices_send(enum notice_kind kind, const struct notice *notice) {
    for (size_t i = 0; listeners[kind][i]; i++) listeners[kind][i](notice);
}
