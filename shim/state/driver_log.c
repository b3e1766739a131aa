#include "state/driver_log.h"

#include "process/driver.h"

static THREAD_LOCAL char lines[768];

/* A runtime asks in this way whether the thread has a context, and not through the gate (intercept/proc_address.c). */
static const char PROBE_REASON[] = "No CUDA context is current to the calling thread\n";
static const char PROBE_RESULT[] = "Returning 201 (CUDA_ERROR_INVALID_CONTEXT) from cuCtxGetDevice";

static void drop_probe_reason(void) {
    size_t start = driver_log_length() - min_u64(driver_log_length(), strlen(PROBE_REASON));
    if (driver_log_lines() && strcmp(lines + start, PROBE_REASON) == 0) driver_log_rewind(start);
}

static bool has_line(const char *text, size_t length) {
    for (const char *line = driver_log_lines(); line && *line; line = strchr(line, '\n') + 1) {
        if (strncmp(line, text, length) == 0 && line[length] == '\n') return true;
    }
    return false;
}

/* A call that the runtime or a check repeats has the driver say the same again. */
static void add_line(const char *text, size_t length) {
    const size_t around = sizeof "\n";
    size_t used = driver_log_length();
    if (length == 0 || used + around >= sizeof lines || has_line(text, length)) return;
    length = min_u64(length, sizeof lines - used - around);
    *(char *)mempcpy(lines + used, text, length) = '\n';
    this_thread.log_length = used + length + 1;
}

/* The driver calls it on the failing thread before the call returns. It does not promise to: a message that comes
 * on another thread is dropped, since every call starts by rewinding. */
static void hear(UNUSED void *data, UNUSED int level, char *message, size_t length) {
    if (this_thread.is_in_own_call) return;
    const char *end = message + strnlen(message, length);
    for (const char *line = message; line < end; line += length + 1) {
        length = (size_t)(((const char *)memchr(line, '\n', (size_t)(end - line)) ?: end) - line);
        if (length >= strlen(PROBE_RESULT) && starts_with(line, PROBE_RESULT)) {
            drop_probe_reason();
        } else {
            add_line(line, length);
        }
    }
}

void driver_log_listen(void) {
    void *handle;
    DRIVER(cuLogsRegisterCallback, hear, NULL, &handle);
}

const char *driver_log_lines(void) {
    lines[this_thread.log_length] = '\0';
    return this_thread.log_length ? lines : NULL;
}
