#include "report/backlog.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/own_thread.h"
#include "process/settings.h"

enum { PAGE = 4096, BYTES_MAX = 16 << 20 };

static const double TIMEOUT_SECONDS = 10;
static const double NAP_SECONDS = 500e-6;
static const double THREAD_NAP_SECONDS = 0.01;

/* It is mapped: the last ones can be added in a signal handler that interrupted malloc. */
struct message {
    struct message *next;
    size_t size, done;
    struct sink sink;
    backlog_failure *on_failure;
    int error;
    char text[];
};

static struct queue {
    struct message *_Atomic arrived; /* newest first */
    struct message *oldest;          /* and those behind it; only the writer touches them */
    atomic_bool has_writer, has_thread;
    _Atomic uint64_t added, finished; /* in bytes of memory */
    _Atomic double moved_at;
} queues[BACKLOG_COUNT];

static THREAD_LOCAL bool is_writing; /* a failure adds messages, and so can a signal handler */

static void tell_of_failure(void *data) {
    const struct message *message = data;
    message->on_failure(message->text, message->error);
}

static struct message *oldest_of(struct queue *queue) {
    struct message *arrived = queue->oldest ? NULL : atomic_exchange(&queue->arrived, NULL);
    for (struct message *next; arrived; arrived = next) {
        next = arrived->next;
        arrived->next = queue->oldest;
        queue->oldest = arrived;
    }
    return queue->oldest;
}

static int offer(struct sink *sink, const char *text, size_t *done) {
    return sink ? sink_offer(sink, text, done) : sink_offer_to_stderr(text, done);
}

/* Writes what the reader takes at once, unless another thread is at it. With `gives_up`, the rest fails. */
static void write_some(struct queue *queue, uint64_t up_to, bool gives_up) {
    if (atomic_exchange(&queue->has_writer, true)) return;
    for (struct message *message; queue->finished < up_to && (message = oldest_of(queue));) {
        size_t before = message->done;
        message->error = offer(message->on_failure ? &message->sink : NULL, message->text, &message->done);
        if (message->done > before) queue->moved_at = seconds_now();
        if (message->error == EAGAIN && !gives_up) break;
        if (message->error && message->on_failure) lock_run(tell_of_failure, message);
        queue->oldest = message->next;
        queue->finished += message->size;
        munmap(message, message->size);
    }
    queue->has_writer = false;
}

static bool is_empty(const struct queue *queue) { return queue->finished == queue->added; }

bool backlog_is_empty(enum backlog which) { return is_empty(&queues[which]); }

static void *write_until_empty(void *data) {
    struct queue *queue = data;
    do {
        for (; !is_empty(queue); sleep_for(THREAD_NAP_SECONDS)) write_some(queue, queue->added, false);
        queue->has_thread = false;
    } while (!is_empty(queue) && !atomic_exchange(&queue->has_thread, true));
    return NULL;
}

static void start_thread(struct queue *queue) {
    if (!atomic_exchange(&queue->has_thread, true) && !own_thread_start(write_until_empty, queue))
        queue->has_thread = false;
}

/* The caller waits, since a program often crashes right after a failed call.
 * Only a backlog that has reached its bound, as a trace's can, holds the caller for as long as the reader likes. */
static void write_or_hand_over(struct queue *queue) {
    const uint64_t own = queue->added;
    for (double start = seconds_now();; sleep_for(NAP_SECONDS)) {
        write_some(queue, own, false);
        const uint64_t finished = queue->finished;
        if (finished >= own) return;
        if (own - finished <= BYTES_MAX && (queue->has_thread || seconds_now() - start > TIMEOUT_SECONDS)) break;
    }
    start_thread(queue);
}

/* Whoever asks for a trace wants all of it, and may be reading it in a pager. */
static void write_or_give_up(struct queue *queue) {
    const uint64_t own = queue->added;
    queue->moved_at = seconds_now();
    for (bool gives_up = false; queue->finished < own && !gives_up;) {
        gives_up = !settings()->trace && seconds_now() - queue->moved_at > TIMEOUT_SECONDS;
        write_some(queue, own, gives_up);
        if (queue->finished < own) sleep_for(NAP_SECONDS);
    }
}

static void for_each_queue(void (*write)(struct queue *)) {
    if (is_writing) return;
    int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    is_writing = true;
    for (struct queue *queue = queues; queue < queues + BACKLOG_COUNT; queue++) {
        if (!is_empty(queue)) write(queue);
    }
    is_writing = false;
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

static void write_after_lock(void) { for_each_queue(write_or_hand_over); }

void backlog_finish(void) { for_each_queue(write_or_give_up); }

void backlog_add(enum backlog which, const struct sink *sink, const char *text, backlog_failure *on_failure) {
    struct queue *queue = &queues[which];
    struct sink copy = sink ? *sink : (struct sink){0};
    size_t size = rounded_up(sizeof(struct message) + strlen(text) + 1, PAGE);
    struct message *message = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (message == MAP_FAILED) { /* a process that is out of memory must still report */
        int error = offer(sink ? &copy : NULL, text, &(size_t){0});
        if (error && on_failure) on_failure(text, error);
        return;
    }
    *message = (struct message){.next = queue->arrived, .size = size, .sink = copy, .on_failure = on_failure};
    memcpy(message->text, text, strlen(text));
    queue->added += size;
    while (!atomic_compare_exchange_weak(&queue->arrived, &message->next, message)) continue;
    if (!lock_after_release(write_after_lock)) backlog_finish();
}

/* The parent writes them. */
static void forget(void) { memset(queues, 0, sizeof queues); }

IN_FORKED_CHILD(forget)
