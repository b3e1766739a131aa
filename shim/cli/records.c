#include "cli/records.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/fail.h"
#include "cli/fields.h"
#include "report/output.h"
#include "report/record.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/scratch.h"
#include "util/text.h"

#define RECORD_START "{\"schema\""
#define SPACES " \t\r\n"

static volatile sig_atomic_t stop_signal;

struct reader {
    records_taker *take;
    void *data;
    bool is_collected, is_damaged;
    struct map files_read;
    struct name_list *empty;
};

/* jansson's integers end at 2^63, and a size that overflowed is just what a report shows. */
static const char *with_long_numbers_quoted(const char *line) {
    enum { LONG_NUMBER = 19 };
    struct text quoted = {0};
    for (const char *end; *line; line = end) {
        size_t digits = strspn(line, "-+.eE0123456789");
        end = line + (digits ? digits : 1);
        while (*line == '"' && *end && *end != '"') end += *end == '\\' && end[1] ? 2 : 1;
        end += *line == '"' && *end;
        text_append(&quoted, "\"", digits >= LONG_NUMBER);
        text_append(&quoted, line, (size_t)(end - line));
        text_append(&quoted, "\"", digits >= LONG_NUMBER);
    }
    return text_chars(&quoted);
}

json_t *records_parse(const char *line) {
    json_error_t error;
    json_t *record = json_loads(line, JSON_ALLOW_NUL, &error);
    bool overflows = !record && json_error_code(&error) == json_error_numeric_overflow;
    return overflows ? json_loads(with_long_numbers_quoted(line), JSON_ALLOW_NUL, NULL) : record;
}

static const char *without_lead(const char *line) {
    line += starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return line + strspn(line, SPACES);
}

/* Null at the end. getline would take any amount of memory. A NUL is never JSON, and must not end the line early. */
static const char *next_line(FILE *file, const char *path, size_t number) {
    static char line[RECORDS_LINE_LONGEST + 1];
    size_t length = 0;
    int next;
    while ((next = getc_unlocked(file)) != EOF && next != '\n' && next != '\r') {
        if (length == RECORDS_LINE_LONGEST) {
            fail("%s:%zu: the line is longer than %d MiB, which no record is", path, number,
                 RECORDS_LINE_LONGEST >> 20);
        }
        line[length++] = (char)(next ? next : '\1');
    }
    int after = next == '\r' ? getc_unlocked(file) : '\n';
    if (after != '\n') ungetc(after, file);
    if (ferror(file) && !stop_signal) fail("cannot read %s: %s", path, strerror(errno));
    line[length] = '\0';
    return (length || next != EOF) && !stop_signal ? without_lead(line) : NULL;
}

/* False if the line is not JSON. */
static bool take_line(const struct reader *reader, const char *line, const char *path, size_t number) {
    struct scratch_mark mark = scratch_mark();
    json_t *record = records_parse(line);
    double schema = json_number_value(json_object_get(record, "schema"));
    if (schema > RECORD_SCHEMA) {
        fail("%s:%zu: the report has schema %g, and this cudacheck reads %d; use a newer one", path, number, schema,
             RECORD_SCHEMA);
    }
    if (record && (schema < 1 || !field_text(record, "type"))) {
        fail("%s:%zu: this is not a cudacheck report: the line has no schema and type", path, number);
    }
    if (record) reader->take(record, line, reader->data);
    json_decref(record);
    scratch_rewind(mark);
    return record != NULL;
}

static bool starts_like_record(const char *line) {
    return strncmp(line, RECORD_START, min_u64(strlen(line), strlen(RECORD_START))) == 0;
}

/* An editor adds a line break to a line that was cut off. */
static bool is_cut_off(FILE *file, const char *line) {
    json_error_t error;
    json_decref(json_loads(line, JSON_DECODE_INT_AS_REAL, &error));
    return feof(file) || json_error_code(&error) == json_error_premature_end_of_input;
}

static _Noreturn void refuse_damaged(const char *path, size_t number) {
    fail("%s:%zu: the report is damaged: the line is not JSON", path, number);
}

static void read_file(struct reader *reader, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) fail("cannot read %s: %s", path, strerror(errno));
    bool is_report = reader->is_collected;
    size_t broken = 0;
    bool has_record = false;
    const char *line;
    for (size_t number = 1; (line = next_line(file, path, number)); number++) {
        if (!*line) continue;
        if (broken && !reader->is_collected) refuse_damaged(path, broken);
        if (!take_line(reader, line, path, number)) broken = number;
        if (broken && !is_report && !starts_like_record(line)) {
            fail("%s:%zu: this is not a cudacheck report: the line is not a JSON object", path, number);
        }
        if (broken && !reader->is_collected && !is_cut_off(file, line)) refuse_damaged(path, number);
        is_report = true;
        has_record |= !broken;
    }
    if (reader->empty && !stop_signal && !has_record) name_list_add(reader->empty, path);
    if (broken && !reader->is_collected)
        say("warning: %s:%zu: the last line is cut off, and is left out", path, broken);
    reader->is_damaged |= broken != 0;
    fclose(file);
}

const char *records_read_collected(const char *path, records_taker *take, void *data) {
    struct reader reader = {take, data, .is_collected = true};
    struct stat status;
    read_file(&reader, path);
    if (reader.is_damaged || stat(path, &status) != 0 || (status.st_mode & ALLPERMS) == COLLECT_MODE_INCOMPLETE)
        return "a process could not report, so errors may be missing (a full TMPDIR, or a limit on files?)";
    bool is_unsaved = (status.st_mode & ALLPERMS) == COLLECT_MODE_UNSAVED;
    return is_unsaved ? "a process could not write its report or its log; its warning says why" : NULL;
}

bool records_look_like_report(const char *path) {
    struct stat status;
    char start[32] = "";
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
    if (!file) return false;
    size_t length = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return length && starts_with(without_lead(start), RECORD_START);
}

/* A folder can hold other things too, but what cannot be looked into might be a report. */
static bool is_wanted(const FTSENT *entry) {
    if (entry->fts_level == FTS_ROOTLEVEL) return true;
    if (entry->fts_info != FTS_F) return false;
    if (fnmatch("*.jsonl", entry->fts_name, FNM_CASEFOLD) == 0) return true;
    return access(entry->fts_path, R_OK) != 0 || records_look_like_report(entry->fts_path);
}

/* To leave one out could pass a job that failed. */
static void refuse_if_compressed(const FTSENT *entry) {
    if (fnmatch("*.jsonl?(.*).@(gz|bz2|xz|zst|zstd|lz4|zip|z)", entry->fts_name, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
        fail("%s is compressed; unpack it first, or pipe it into cudacheck report /dev/stdin", entry->fts_path);
}

static void read_once(struct reader *reader, const FTSENT *entry) {
    uint64_t file = hash_mix(hash_mix(0, entry->fts_statp->st_dev), entry->fts_statp->st_ino);
    if (map_count_up(&reader->files_read, file) == 1) read_file(reader, entry->fts_path);
}

static int by_name(const FTSENT **a, const FTSENT **b) { return strverscmp((*a)->fts_name, (*b)->fts_name); }

static void note_stop(int signal) { stop_signal = signal; }

int records_read_saved(const struct request *request, records_taker *take, void *data, struct name_list *empty) {
    struct reader reader = {.take = take, .data = data, .empty = empty};
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_stop}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_stop}, NULL);
    FTS *walk = fts_open(request->words, FTS_LOGICAL, by_name);
    if (!walk) fail("cannot read the reports: %s", strerror(errno));
    size_t skipped = 0;
    const char *example = NULL;
    for (const FTSENT *entry; !stop_signal && (entry = fts_read(walk));) {
        int type = entry->fts_info;
        if (type == FTS_DNR || type == FTS_ERR || type == FTS_NS)
            fail("cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        if (type == FTS_D || type == FTS_DP || type == FTS_DC) continue;
        refuse_if_compressed(entry);
        if (is_wanted(entry)) {
            read_once(&reader, entry);
        } else if (entry->fts_statp->st_size > 0 && skipped++ == 0) {
            example = scratch_printf("%s", entry->fts_path);
        }
    }
    fts_close(walk);
    map_clear(&reader.files_read);
    if (skipped)
        say("left out %s, such as %s", text_counted(skipped, "file that is no report", "files that are no reports"),
            example);
    return stop_signal;
}
