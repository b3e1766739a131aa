/* Calls that a stream does not take, or not in its present state. */
#include "diagnose/explainers.h"
#include "state/captures.h"

bool explain_default_stream(const struct failed_call *failed, struct explanation *explanation) {
    if (failed_stream(failed) > STREAM_PER_THREAD) return false;
    explain_as(explanation, CAUSE_BAD_HANDLE, "this is a default stream, which cannot be destroyed");
    return explain_hint(explanation, "destroy only the streams that you created, and skip a null one");
}

static bool explain_second_capture(const struct failed_call *failed, struct explanation *explanation) {
    struct capture capture;
    if (!captures_find(failed_stream(failed), &capture, 1) || capture.stream != failed_stream(failed)) return false;
    explain_as(explanation, CAUSE_WRONG_STATE, "the stream is already in the capture that began at %s",
               phrase_of_site(capture.began, NULL).chars);
    explain_place(explanation, "capture-began", capture.began, "capture began", 0);
    return explain_hint(explanation, "end that capture first, on every path; captures do not nest");
}

bool explain_capture_state(const struct failed_call *failed, struct explanation *explanation) {
    if (strstr(failed->name, "Begin")) return explain_second_capture(failed, explanation);
    bool is_end = strstr(failed->name, "EndCapture");
    if (is_end ? captures_just_ended() != NULL : failed_word(failed, "[Ff]lags") != 1) return false;
    if (captures_include(failed_stream(failed))) return false;
    explain_as(explanation, CAUSE_WRONG_STATE, "%sthe stream is not being captured",
               is_end ? "" : "the flag External is only for captures, and ");
    return explain_hint(explanation, is_end ? "end a capture once, on the stream on which it began, and only if it did"
                                            : "pass 0 for the flags outside a capture");
}

bool explain_access_window(const struct failed_call *failed, struct explanation *explanation) {
    struct access_window window;
    if (failed_word(failed, "attr") != ATTRIBUTE_ACCESS_WINDOW ||
        !failed_read(failed, "@(value|param)", &window, sizeof window))
        return false;
    int most = contexts_gpu_attribute(failed->gpu, DEVICE_WINDOW_MAX);
    if (most > 0 && window.size > (size_t)most) {
        explain_as(explanation, CAUSE_BAD_VALUE, "the window's num_bytes is %s, but this GPU allows at most %d",
                   phrase_of_size(window.size).chars, most);
        return explain_hint(explanation, "limit it to the device's accessPolicyMaxWindowSize");
    }
    if (!(window.hit_ratio >= 0 && window.hit_ratio <= 1)) {
        explain_as(explanation, CAUSE_BAD_VALUE, "the window's hitRatio is not between 0 and 1");
        return explain_hint(explanation, "give it as a fraction, such as 0.6");
    }
    if (window.on_miss != ACCESS_PERSISTING) return false;
    explain_as(explanation, CAUSE_BAD_VALUE, "the window's missProp is Persisting, which only hitProp can be");
    return explain_hint(explanation, "set missProp to Streaming or Normal");
}
