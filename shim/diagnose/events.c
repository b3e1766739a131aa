/* Events that cannot be timed or shared. */
#include "diagnose/bad_handles.h"
#include "diagnose/explainers.h"
#include "process/driver.h"
#include "state/captures.h"

#define NO_TIMING(failed) failed_spelling(failed, "cudaEventDisableTiming", "CU_EVENT_DISABLE_TIMING")
#define SHARED(failed) failed_spelling(failed, "cudaEventInterprocess", "CU_EVENT_INTERPROCESS")

struct timed_event {
    const struct arg *arg;
    struct handle_record record;
    bool is_known;
};

static struct timed_event timed_event(const struct failed_call *failed, size_t index) {
    struct timed_event event = {.arg = &failed->args[index]};
    event.is_known = handles_find_live(HANDLE_EVENT, event.arg->number, &event.record);
    return event;
}

static bool explain_untimed(const struct failed_call *failed, const struct timed_event *event,
                            struct explanation *explanation) {
    if (!event->is_known || !(event->record.flags & EVENT_WITHOUT_TIMING)) return false;
    explain_as(explanation, CAUSE_NO_TIMING, "%s keeps no time: %s has the flag %s", event->arg->name,
               explain_handle(explanation, &event->record).chars, NO_TIMING(failed));
    return explain_hint(explanation, "create both events without %s%s", NO_TIMING(failed),
                        failed->in_python ? "; in PyTorch, use torch.cuda.Event(enable_timing=True)" : "");
}

/* Timing an event against itself tells its state. That could break a capture which has recorded it. */
static bool fails_alone(const struct failed_call *failed, const struct timed_event *event) {
    void *handle = (void *)event->record.value;
    return event->is_known && event->record.owner == contexts_allocating() && !captures_are_open() &&
           DRIVER(cuEventElapsedTime, &(float){0}, handle, handle) == failed->code;
}

static bool explain_unrecorded(const struct failed_call *failed, const struct timed_event *event,
                               struct explanation *explanation) {
    if (!fails_alone(failed, event)) return false;
    explain_as(explanation, CAUSE_NOT_RECORDED, "%s has no time yet: %s has not been recorded", event->arg->name,
               explain_handle(explanation, &event->record).chars);
    return explain_hint(explanation, "call %s on both events first; a record in a capture counts once its graph runs",
                        failed_spelling(failed, "cudaEventRecord", "cuEventRecord"));
}

bool explain_elapsed_time(const struct failed_call *failed, struct explanation *explanation) {
    struct timed_event start = timed_event(failed, 1);
    struct timed_event end = timed_event(failed, 2);
    if (failed->code != CODE_NOT_READY) {
        return explain_untimed(failed, &start, explanation) || explain_untimed(failed, &end, explanation) ||
               explain_unrecorded(failed, &start, explanation) || explain_unrecorded(failed, &end, explanation);
    }
    const struct timed_event *late = fails_alone(failed, &end) ? &end : fails_alone(failed, &start) ? &start : NULL;
    explain_as(explanation, CAUSE_NOT_READY, "the GPU had not yet reached %s",
               late ? phrase("%s, %s", late->arg->name, explain_handle(explanation, &late->record).chars).chars
                    : "one of the two events");
    return explain_hint(explanation, "wait for %s first, with %s", late ? "it" : "both",
                        failed_spelling(failed, "cudaEventSynchronize", "cuEventSynchronize"));
}

bool explain_event_flags(const struct failed_call *failed, struct explanation *explanation) {
    uint64_t flags = failed_word(failed, "[Ff]lags");
    if (!(flags & EVENT_BETWEEN_PROCESSES) || flags & EVENT_WITHOUT_TIMING) return false;
    explain_as(explanation, CAUSE_BAD_FLAGS, "an event with %s cannot keep time, and must say so", SHARED(failed));
    return explain_hint(explanation, "pass %s | %s", SHARED(failed), NO_TIMING(failed));
}

bool explain_event_export(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record event;
    if (!failed_handle(failed, "event", HANDLE_EVENT, &event) || event.flags & EVENT_BETWEEN_PROCESSES) return false;
    explain_as(explanation, CAUSE_MISSING_FLAG, "%s lacks the flag %s, so it cannot be shared",
               explain_handle(explanation, &event).chars, SHARED(failed));
    return explain_hint(explanation, "create it with %s | %s", SHARED(failed), NO_TIMING(failed));
}
