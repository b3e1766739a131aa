/* Records of the JSON Lines report. Call these inside lock_run: every value is in scratch memory. */
#pragma once

#include <jansson.h>

#include "util/base.h"

enum { RECORD_SCHEMA = 1 };

/* A record with the fields that all have. */
json_t *record_new(const char *type);

/* A null value or text leaves the field out. */
void record_set(json_t *object, const char *field, json_t *value);
void record_set_text(json_t *object, const char *field, const char *text);

json_t *record_text(const char *text);
json_t *record_unsigned(uint64_t number);
json_t *record_time(void);

/* Writes the record to the report, and to the wrappers that run this process. */
void record_write(json_t *record);

/* The same in two steps, for a record that has to wait. The line is in scratch memory. */
const char *record_line(const json_t *record);
void record_write_line(const char *line);

/* To the wrappers alone. */
void record_collect(json_t *record);
