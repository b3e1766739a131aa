/* The `advice` finding. */
#include "checks/check.h"
#include "diagnose/failure.h"
#include "process/lock.h"
#include "report/findings.h"
#include "stack/libraries.h"
#include "state/captures.h"
#include "util/hash.h"
#include "util/scratch.h"

/* Less is a count or a result, which libraries fetch this way on purpose. */
enum { BYTES_MIN = 1024 };

struct advice {
    struct failure failure;
    struct site site;
    uint64_t key, bytes;
    bool to_host;
};

static void add_finding(void *data) {
    const struct advice *advice = data;
    struct finding finding = failure_finding(&advice->failure, KIND_ADVICE);
    finding.stack = site_stack(advice->site, NULL);
    finding.severity = finding.stack.library ? SEVERITY_NOTE : SEVERITY_WARNING;
    finding.cause = kinds_cause(CAUSE_PAGEABLE_COPY);
    finding.message = scratch_printf("%s is not asynchronous here", finding.call);
    finding.why = scratch_printf("it copies %s %s pageable host memory, so the call returns only once %s",
                                 phrase_of_size(advice->bytes).chars, advice->to_host ? "to" : "from",
                                 advice->to_host ? "the stream's earlier work and the copy are done"
                                                 : "the driver has copied it all to a buffer of its own");
    finding.hint = finding.stack.library
                       ? "not counted as a warning: the library waits for this copy anyway"
                       : "allocate the host buffer with cudaMallocHost, or pin it with cudaHostRegister";
    findings_add(&finding, advice->key);
}

static void check_copy(const struct call *call, const struct transfer *transfer) {
    uint64_t bytes = transfer_bytes(transfer);
    if (bytes < BYTES_MIN || !transfer_is_copy(transfer)) return;
    enum copy_end dst = side_end(&transfer->dst, &(struct allocation){0});
    enum copy_end src = side_end(&transfer->src, &(struct allocation){0});
    bool is_pageable = (dst == END_PAGEABLE && src == END_DEVICE) || (dst == END_DEVICE && src == END_PAGEABLE);
    if (!is_pageable || !strstr(call_name(call->outermost), "Async")) return;
    struct site site = site_of(call, NULL);
    if (libraries_of(site.native) & LIBRARY_KNOWN) return;
    uint64_t key = site_hash(hash_text(HASH_START, "advice"), site);
    if (findings_repeat(key)) return;
    struct failure failure = {.call = call->outermost, .context = contexts_current()};
    lock_run(add_finding, &(struct advice){failure, site, key, bytes, dst == END_PAGEABLE});
}

/* Thrust names the legacy stream for the copies that it waits for at once. Its frames can be inlined out of sight. */
static int on_copy(struct op *op) {
    int code = op_next(op);
    bool is_queued = code == CODE_SUCCESS && op->is_async && !captures_include(op->stream);
    if (!is_queued || call_pointer(op->call, op->call->hook->stream_index) == STREAM_LEGACY) return code;
    struct transfer transfer;
    for (size_t i = 0; op_transfer(op, i, &transfer); i++) check_copy(op->call, &transfer);
    return code;
}

const struct check advice_check = {.on[OP_COPY] = on_copy};
