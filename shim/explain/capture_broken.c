/* A call that a stream capture forbids, and where that capture began. */
#include "explain/explainers.h"
#include "track/captures.h"
#include "track/streams.h"

static const struct rule {
    int code;
    const char *calls; /* an extended glob; the first rule that fits counts */
    const char *why;   /* the capture's description follows it */
    const char *hint;
} rules[] = {
    {CODE_CAPTURE_UNSUPPORTED, "*@([Aa]lloc|Free)*", "this call is not allowed during",
     "allocate before cudaStreamBeginCapture and free after cudaStreamEndCapture, or use cudaMallocAsync and "
     "cudaFreeAsync on the captured stream"},
    {CODE_CAPTURE_UNSUPPORTED, "*@(Synchronize|Query)",
     "captured work does not run yet, so nothing may wait for it during",
     "move the wait after cudaStreamEndCapture and the graph's launch"},
    {CODE_CAPTURE_UNSUPPORTED, "*", "this call is not allowed during",
     "move it before cudaStreamBeginCapture or after cudaStreamEndCapture"},
    {CODE_CAPTURE_INVALIDATED, "*", "an earlier call has broken",
     "find the first call that failed since then; CUDACHECK_VERBOSE=1 also shows those that libraries handle"},
    {CODE_CAPTURE_MERGE, "*", "waiting for an event of another capture would merge that with",
     "wait only for events that were recorded in the same capture"},
    {CODE_CAPTURE_UNMATCHED, "*", "this stream only joined", "end the capture on the stream on which it began"},
    {CODE_CAPTURE_UNJOINED, "*", "another stream still has work that was not joined back into",
     "before the end, record an event on each side stream and have the first stream wait for it"},
    {CODE_CAPTURE_ISOLATION, "*", "the event was recorded outside",
     "wait for it before cudaStreamBeginCapture, or pass cudaEventWaitExternal"},
    {CODE_LEGACY_STREAM_IN_CAPTURE, "*", "this call uses the default stream, which would wait for the stream of",
     "pass the captured stream, to the call's Async form if it takes none; or create that stream with "
     "cudaStreamNonBlocking, if this work is not meant for the graph"},
    {CODE_CAPTURED_EVENT, "*", "the event cannot be waited for or timed, since it was recorded in",
     "use an event that is recorded after the graph's launch"},
    {CODE_CAPTURE_WRONG_THREAD, "*", "this thread may not end",
     "end it on the thread that began it, or begin it with cudaStreamCaptureModeRelaxed"},
};

static size_t find_captures(const struct failed_call *failed, struct capture found[PLACES_RELATED]) {
    if (strstr(failed->name, "EndCapture") && captures_just_ended()) {
        found[0] = *captures_just_ended();
        return 1;
    }
    const struct arg *arg = failed_pointer(failed, "?(h)[Ss]tream");
    void *stream = (void *)value_or(arg, 0);
    if (arg && !stream && api_is_per_thread(failed->call->hook->function)) stream = STREAM_PER_THREAD;
    return captures_find(stream, found, PLACES_RELATED);
}

bool explain_capture(const struct failed_call *failed, struct explanation *explanation) {
    struct capture captures[PLACES_RELATED];
    size_t count = find_captures(failed, captures);
    const struct rule *rule = rules;
    while (rule < rules + COUNT_OF(rules) && (rule->code != failed->code || !glob_matches(rule->calls, failed->name))) {
        rule++;
    }
    if (count == 0 || rule == rules + COUNT_OF(rules)) return false;

    bool any_is_own = false;
    for (size_t i = 0; i < smaller(count, PLACES_RELATED); i++) {
        bool is_own = pthread_equal(captures[i].thread, pthread_self());
        any_is_own |= is_own;
        explain_place(explanation, "capture-began", captures[i].began,
                      is_own ? "capture began" : "capture began on another thread", 0);
    }
    struct phrase which =
        count > 1 ? phrase("one of the %zu graph captures that are open, the last begun", count)
                  : phrase("the graph capture that %s began", any_is_own ? "this thread" : "another thread");
    explain_as(explanation, "capture-broken", "%s %s at %s", rule->why, which.chars,
               phrase_of_site(captures[0].began, NULL).chars);
    bool mode_would_help =
        !any_is_own && failed->code == CODE_CAPTURE_UNSUPPORTED &&
        !glob_matches("*@(Device|Ctx)Synchronize", failed->name) &&
        !(count == 1 && (uintptr_t)captures[0].stream == value_or(failed_pointer(failed, "?(h)[Ss]tream"), 0));
    if (mode_would_help) {
        return explain_hint(explanation,
                            "begin the capture with cudaStreamCaptureModeThreadLocal, which leaves other "
                            "threads free, or keep this thread out of CUDA until it ends");
    }
    return explain_hint(explanation, "%s", rule->hint);
}
