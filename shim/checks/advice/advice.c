#include "checks/advice/advice.h"

#include "diagnose/failure.h"
#include "process/lock.h"
#include "report/findings.h"
#include "stack/libraries.h"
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
    struct finding finding = failure_finding(&advice->failure, "advice");
    finding.stack = site_stack(advice->site, NULL);
    finding.severity = finding.stack.library ? SEVERITY_NOTE : SEVERITY_WARNING;
    finding.cause = "pageable-copy";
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

/* Thrust names the legacy stream for the copies that it waits for at once. Its frames can be inlined out of sight. */
void advice_check_copy(const struct call *call, const struct transfer *transfer, enum copy_end dst, enum copy_end src) {
    uint64_t bytes = transfer_bytes(transfer);
    bool is_pageable = (dst == END_PAGEABLE && src == END_DEVICE) || (dst == END_DEVICE && src == END_PAGEABLE);
    if (!is_pageable || bytes < BYTES_MIN || call_pointer(call, call->hook->stream_index) == STREAM_LEGACY) return;
    if (!strstr(call_name(call->outermost), "Async")) return;
    struct site site = site_of(call, NULL);
    if (libraries_of(site.native) & LIBRARY_KNOWN) return;
    uint64_t key = site_hash(hash_text(HASH_START, "advice"), site);
    if (findings_repeat(key)) return;
    struct failure failure = {.call = call->outermost, .context = contexts_current()};
    lock_run(add_finding, &(struct advice){failure, site, key, bytes, dst == END_PAGEABLE});
}
