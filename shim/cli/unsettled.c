#include "cli/unsettled.h"

#include "cli/fail.h"
#include "cli/fields.h"
#include "cli/records.h"
#include "util/scratch.h"

enum { BYTES_MAX = 8 << 20 };

struct held {
    struct held *next;
    struct process *process;
    uint64_t attempt;
    size_t bytes;
    char line[];
};

void unsettled_add(struct unsettled *unsettled, const json_t *record, const char *line, const struct process *process) {
    struct held *held = must(calloc(1, sizeof *held + strlen(line) + 1));
    held->process = process_copy(process);
    held->attempt = field_number(record, "attempt");
    held->bytes = sizeof *held + strlen(line) + held->process->bytes;
    memcpy(held->line, line, strlen(line) + 1);
    struct held **link = &unsettled->oldest;
    while (*link) link = &(*link)->next;
    *link = held;
    unsettled->bytes += held->bytes;
}

static void drop(struct unsettled *unsettled, struct held **link) {
    struct held *held = *link;
    *link = held->next;
    unsettled->bytes -= held->bytes;
    free(held->process);
    free(held);
}

static void hand_over(struct unsettled *unsettled, struct held **link, unsettled_taker *take, void *data) {
    struct scratch_mark mark = scratch_mark();
    json_t *record = must(records_parse((*link)->line));
    take(record, (*link)->line, (*link)->process, data);
    json_decref(record);
    scratch_rewind(mark);
    drop(unsettled, link);
}

void unsettled_take_back(struct unsettled *unsettled, const json_t *record) {
    const uint64_t process = process_key(record);
    const uint64_t attempt = field_number(record, "attempt");
    struct held **link = &unsettled->oldest;
    while (*link && ((*link)->process->key != process || (*link)->attempt != attempt)) link = &(*link)->next;
    if (*link) drop(unsettled, link);
}

void unsettled_settle(struct unsettled *unsettled, const json_t *record, unsettled_taker *take, void *data) {
    const uint64_t process = record ? process_key(record) : 0;
    for (struct held **link = &unsettled->oldest; *link;) {
        if (!record || (*link)->process->key == process) {
            hand_over(unsettled, link, take, data);
        } else {
            link = &(*link)->next;
        }
    }
}

void unsettled_trim(struct unsettled *unsettled, unsettled_taker *take, void *data) {
    while (unsettled->oldest && unsettled->bytes > BYTES_MAX) hand_over(unsettled, &unsettled->oldest, take, data);
}
