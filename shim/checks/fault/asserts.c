#include "checks/fault/asserts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "process/imports.h"
#include "process/lock.h"
#include "process/mutex.h"
#include "util/scratch.h"

/* FILE:LINE: FUNCTION: block: [X,Y,Z], thread: [X,Y,Z] Assertion `CONDITION` failed. */
#define PLACE ": block: ["
#define OPENING "] Assertion `"
#define ENDING "` failed.\n"

enum { LINE_BYTES_MAX = 16384 };

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static char pending[LINE_BYTES_MAX], first[LINE_BYTES_MAX];
static size_t pending_length;
static uint64_t seen;

static void end_line(void) {
    bool is_whole = pending_length < LINE_BYTES_MAX;
    if (is_whole && strstr(pending, PLACE) && strstr(pending, ENDING) && seen++ == 0) {
        memcpy(first, pending, pending_length + 1);
    }
    pending_length = 0;
}

/* The line comes a conversion at a time. */
PRINTF_LIKE(1, 0) static void read_along(const char *format, va_list args) {
    int saved_errno = errno;
    mutex_lock(&mutex);
    int length = vsnprintf(pending + pending_length, LINE_BYTES_MAX - pending_length, format, args);
    if (length > 0) pending_length += (size_t)length;
    if (pending_length >= LINE_BYTES_MAX || (length > 0 && pending[pending_length - 1] == '\n')) end_line();
    mutex_unlock(&mutex);
    errno = saved_errno;
}

PRINTF_LIKE(2, 0) static int drivers_vfprintf(FILE *stream, const char *format, va_list args) {
    if (stream == stderr) {
        va_list copy;
        va_copy(copy, args);
        read_along(format, copy);
        va_end(copy);
    }
    return vfprintf(stream, format, args);
}

void asserts_listen(void) { imports_replace_drivers("vfprintf", drivers_vfprintf); }

static const char *between(const char *start, const char *end) {
    return scratch_printf("%.*s", (int)(end - start), start);
}

static void read_triple(const char *at, uint32_t triple[3]) {
    for (int i = 0; i < 3 && *at; i++) triple[i] = (uint32_t)strtoul(at + 1, (char **)&at, 10);
}

/* The first ":DIGITS: " ends the file's name. */
static const char *find_line_number(const char *line, const char *end) {
    for (const char *colon = line; (colon = strchr(colon, ':')) && colon < end; colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits > 0 && starts_with(colon + 1 + digits, ": ") && colon + 1 + digits < end) return colon;
    }
    return NULL;
}

static bool parse(const char *line, struct failed_assert *found) {
    const char *place = strstr(line, PLACE);
    const char *opening = place ? strstr(place, OPENING) : NULL;
    const char *ending = opening ? strstr(opening + strlen(OPENING), ENDING) : NULL;
    const char *colon = ending ? find_line_number(line, place) : NULL;
    const char *thread = colon ? strchr(place + strlen(PLACE), '[') : NULL;
    if (!thread || strchr(colon + 1, ':') + strlen(": ") > place) return false;
    found->place = (struct frame){.file = between(line, colon), .line = (int)strtol(colon + 1, NULL, 10)};
    found->function = between(strchr(colon + 1, ':') + strlen(": "), place);
    found->condition = between(opening + strlen(OPENING), ending);
    found->thread.known = KNOWN_THREAD;
    read_triple(strchr(place, '['), found->thread.block);
    read_triple(thread, found->thread.first);
    return true;
}

bool asserts_take(struct failed_assert *found) {
    ASSERT_LOCKED(__func__);
    mutex_lock(&mutex);
    *found = (struct failed_assert){.threads = seen};
    bool is_found = seen > 0 && parse(first, found);
    seen = 0;
    mutex_unlock(&mutex);
    return is_found;
}
