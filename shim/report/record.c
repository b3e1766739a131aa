#include "report/record.h"

#include <float.h>
#include <inttypes.h>
#include <unistd.h>

#include "process/settings.h"
#include "report/output.h"
#include "report/rank.h"
#include "util/path.h"
#include "util/scratch.h"
#include "util/text.h"

/* jansson's integers are signed, and a size that overflowed is just what a report must show. Such a number travels as
 * a string that starts with NUL, which no text from outside holds, and loses its quotes in the finished line. */
#define BIG_NUMBER_MARK "\"\\u0000"

static void keep_until_reset(void *memory) { (void)memory; }

json_t *record_new(const char *type) {
    json_set_alloc_funcs(scratch_alloc, keep_until_reset);
    json_object_seed(1); /* else jansson opens /dev/urandom */
    json_t *record = json_object();
    record_set(record, "schema", json_integer(RECORD_SCHEMA));
    record_set_text(record, "type", type);
    record_set(record, "pid", json_integer(getpid()));
    record_set_text(record, "host", path_host());
    long rank = rank_of_process().rank;
    if (rank >= 0) record_set(record, "rank", json_integer(rank));
    return record;
}

void record_set(json_t *object, const char *field, json_t *value) { json_object_set_new(object, field, value); }

void record_set_text(json_t *object, const char *field, const char *text) {
    if (text) record_set(object, field, record_text(text));
}

json_t *record_text(const char *text) { return json_string(text_as_utf8(text)); }

json_t *record_unsigned(uint64_t number) {
    if (number <= INT64_MAX) return json_integer((json_int_t)number);
    struct text marked = {0};
    text_append(&marked, "", 1);
    text_add(&marked, "%" PRIu64, number);
    return json_stringn(marked.chars, marked.length);
}

json_t *record_time(void) {
    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);
    return json_string(scratch_printf("%04d-%02d-%02dT%02d:%02d:%02d.%06ldZ", utc.tm_year + 1900, utc.tm_mon + 1,
                                      utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, now.tv_nsec / 1000));
}

const char *record_line(const json_t *record) {
    const char *rest = json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(DBL_DIG));
    if (!rest) return "";
    struct text line = {0};
    for (const char *mark; (mark = strstr(rest, BIG_NUMBER_MARK));) {
        const char *digits = mark + strlen(BIG_NUMBER_MARK);
        text_append(&line, rest, (size_t)(mark - rest));
        text_append(&line, digits, strcspn(digits, "\""));
        rest = strchr(digits, '"') + 1;
    }
    text_append(&line, rest, strlen(rest));
    text_end_line(&line);
    return text_chars(&line);
}

void record_write(json_t *record) { record_write_line(record_line(record)); }

void record_write_line(const char *line) {
    if (settings()->report) output_report(line);
    if (settings_collect_paths()) output_collect(line);
}

void record_collect(json_t *record) {
    if (settings_collect_paths()) output_collect(record_line(record));
}
