/* A call that a stream capture forbids, and where that capture began. */
#include "diagnose/explainers.h"
#include "state/captures.h"

#define ALL_STREAMS "*@(Device|Ctx)Synchronize"

enum { CAPTURES_SEARCHED = 256 };

static const struct rule {
    int code;
    const char *calls; /* for glob_matches; the first rule that fits counts */
    const char *why;   /* the capture's description follows it */
    const char *hint;
} rules[] = {
    {CODE_CAPTURE_UNSUPPORTED, "*@([Aa]lloc|Free)*Async", "this call is allowed only on a captured stream during",
     "pass the captured stream, or make this call before cudaStreamBeginCapture or after cudaStreamEndCapture"},
    {CODE_CAPTURE_UNSUPPORTED, "*@([Aa]lloc|Free)*", "this call is not allowed during",
     "allocate before cudaStreamBeginCapture and free after cudaStreamEndCapture, or use cudaMallocAsync and "
     "cudaFreeAsync on the captured stream"},
    {CODE_CAPTURE_UNSUPPORTED, "*@(Synchronize|Query)", "waiting for the GPU is not allowed during",
     "move the wait out of the capture; captured work runs only once its graph is launched"},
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

static bool is_own(const struct capture *capture) { return pthread_equal(capture->thread, pthread_self()); }

/* Whether a capture forbids the call only because of the mode that it was begun in. */
static bool goes_by_mode(const struct failed_call *failed, const struct capture *capture) {
    return failed->code == CODE_CAPTURE_UNSUPPORTED && !glob_matches(ALL_STREAMS, failed->name) &&
           capture->stream != failed_stream(failed);
}

static bool is_cleared_by_mode(const struct failed_call *failed, const struct capture *capture) {
    bool is_tolerant = is_own(capture) ? capture->mode == CAPTURE_MODE_RELAXED : capture->mode != CAPTURE_MODE_GLOBAL;
    return is_tolerant && goes_by_mode(failed, capture);
}

/* Those that can be the cause, this thread's first. Returns their number, and writes the first few. */
static size_t find_captures(const struct failed_call *failed, struct capture found[PLACES_RELATED]) {
    if (strstr(failed->name, "EndCapture") && captures_just_ended()) {
        found[0] = *captures_just_ended();
        return 1;
    }
    struct capture open[CAPTURES_SEARCHED];
    size_t total = min_u64(captures_find(failed_stream(failed), open, CAPTURES_SEARCHED), CAPTURES_SEARCHED);
    size_t count = 0;
    for (int own = true; own >= false; own--) {
        for (const struct capture *capture = open; capture < open + total; capture++) {
            if (is_own(capture) != own || (total > 1 && is_cleared_by_mode(failed, capture))) continue;
            if (count < PLACES_RELATED) found[count] = *capture;
            count++;
        }
    }
    return count;
}

static const struct rule *rule_for(const struct failed_call *failed) {
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->code == failed->code && glob_matches(rule->calls, failed->name)) return rule;
    }
    return NULL;
}

bool explain_capture(const struct failed_call *failed, struct explanation *explanation) {
    struct capture captures[PLACES_RELATED];
    size_t count = find_captures(failed, captures);
    const struct rule *rule = rule_for(failed);
    if (count == 0 || !rule) return false;
    for (size_t i = 0; i < min_u64(count, PLACES_RELATED); i++) {
        explain_place(explanation, "capture-began", captures[i].began,
                      is_own(&captures[i]) ? "capture began" : "capture began on another thread", 0);
    }
    const struct capture *first = &captures[0];
    explain_as(explanation, CAUSE_CAPTURE_BROKEN, "%s %s that %s began at %s", rule->why,
               count > 1 ? phrase("one of %zu graph captures, such as the one", count).chars : "the graph capture",
               is_own(first) ? "this thread" : "another thread", phrase_of_site(first->began, NULL).chars);
    if (!is_own(first) && first->mode == CAPTURE_MODE_GLOBAL && goes_by_mode(failed, first)) {
        return explain_hint(explanation,
                            "begin the capture with cudaStreamCaptureModeThreadLocal, which leaves other threads free, "
                            "or keep this thread out of CUDA until it ends");
    }
    return explain_hint(explanation, "%s", rule->hint);
}

bool explain_capture_of_default(const struct failed_call *failed, struct explanation *explanation) {
    if (failed_stream(failed) > STREAM_LEGACY) return false;
    explain_as(explanation, CAUSE_BAD_HANDLE, "the legacy default stream cannot be captured");
    return explain_hint(explanation, "capture a stream from cudaStreamCreate, and put the graph's work on that");
}
