/* Prints each operation as a check sees it, and keeps a count on each stream and each allocation. */
#include <stdio.h>
#include <stdlib.h>

#include "checks/check.h"

static struct extension launches = {.of = RECORD_STREAM, .size = sizeof(int)};
static struct extension frees = {.of = RECORD_ALLOCATION, .size = sizeof(int)};

static bool start(void) {
    if (!getenv("FORGETS")) extension_reserve(&launches);
    extension_reserve(&frees);
    return true;
}

static int on_allocate(struct op *op) {
    int code = op_next(op);
    printf("allocate %zu%s\n", op->allocation.size, op->is_async ? " async" : "");
    return code;
}

static void count_free(const struct allocation *allocation, void *count) {
    *(int *)count = ++*(int *)extension_of(allocation, &frees);
}

static int on_free(struct op *op) {
    int count = 0;
    allocations_visit_one(op->free.address, count_free, &count);
    int code = op_next(op);
    printf("free %s, try %d: %d\n", op->free.kind == FREE_HOST ? "host" : "device", count, code);
    return code;
}

static int on_transfer(struct op *op) {
    struct transfer transfer;
    for (size_t i = 0; op_transfer(op, i, &transfer); i++)
        printf("%s %d\n", transfer_is_copy(&transfer) ? "copy" : "memset", (int)transfer_bytes(&transfer));
    return op_next(op);
}

static int on_launch(struct op *op) {
    const struct launch *launch = op->launches.items;
    if (!launch->stream) return op_next(op);
    printf("launch %s, number %d\n", launch->work.kernel->signature, ++*(int *)extension_of(launch->stream, &launches));
    return op_next(op);
}

static void on_new_stream(const struct notice *notice) { *(int *)extension_of(notice->stream, &launches) = 0; }

static void *_Atomic recorded;

static int on_record(struct op *op) {
    recorded = op->event;
    return op_next(op);
}

static int on_wait(struct op *op) {
    printf("wait for %s event\n", op->event == recorded ? "the" : "another");
    return op_next(op);
}

static int on_synchronize(struct op *op) {
    const char *scopes[] = {[SYNC_CONTEXT] = "context", [SYNC_STREAM] = "stream", [SYNC_EVENT] = "event"};
    bool is_recorded = op->sync.event && op->sync.event == recorded;
    printf("%s %s%s\n", op->sync.is_query ? "query" : "synchronize", is_recorded ? "the " : "", scopes[op->sync.scope]);
    return op_next(op);
}

static int on_load(struct op *op) {
    printf("load %s %s\n", op->module.is_path ? "file" : "image", (const char *)op->module.image);
    return op_next(op);
}

const struct check log_ops_check = {
    .start = start,
    .on[OP_LOAD_MODULE] = on_load,
    .on[OP_ALLOCATE] = on_allocate,
    .on[OP_FREE] = on_free,
    .on[OP_COPY] = on_transfer,
    .on[OP_MEMSET] = on_transfer,
    .on[OP_LAUNCH] = on_launch,
    .on[OP_RECORD] = on_record,
    .on[OP_WAIT] = on_wait,
    .on[OP_SYNCHRONIZE] = on_synchronize,
    .notify[NOTICE_NEW_STREAM] = on_new_stream,
};
