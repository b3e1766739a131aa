/* The program's handles, in explanations. */
#pragma once

#include "diagnose/failed_call.h"
#include "state/handles.h"

/* The record of the argument whose name matches the glob, if that is a live handle of this kind. */
bool failed_handle(const struct failed_call *failed, const char *names, enum handle_kind kind,
                   struct handle_record *found);

/* "the event created at main (add.cu:27)". It also relates that place. */
struct phrase explain_handle(struct explanation *explanation, const struct handle_record *record);

/* Says so if the handle of this name is null, was destroyed, or is of another kind. */
bool explain_unfit_handle(const struct failed_call *failed, const char *name, enum handle_kind kind, uint64_t value,
                          struct explanation *explanation);
