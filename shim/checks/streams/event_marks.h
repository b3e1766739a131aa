/* What each event stands for. Hold the model's lock. */
#pragma once

#include "checks/streams/timelines.h"

struct event_mark {
    struct mark mark;
    struct deed record;
    bool is_shared; /* another process can record it, or wait for it */
};

/* Null if nothing is known of it. */
const struct event_mark *event_marks_find(void *event);

/* It takes the mark. */
void event_marks_record(void *event, struct mark mark, struct deed record);

void event_marks_share(void *event);
void event_marks_forget(void *event);

/* Lets go of the clocks that the host has waited for. */
void event_marks_tidy(void);
