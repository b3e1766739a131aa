#include "track/driver_log.h"

#include "core/driver.h"

static THREAD_LOCAL char lines[768];

/* The driver ends what it says of each call with a line like this. */
#define CALL_ENDS "Returning "
#define PROBE_ENDS CALL_ENDS "201 (CUDA_ERROR_INVALID_CONTEXT) from cuCtxGetDevice"

/* A runtime asks in this way whether the thread has a context, and not through the gate (intercept/proc_address.c). */
static void drop_probe(void) {
    size_t kept = 0;
    for (const char *line = driver_log_lines(); line && *line; line = strchr(line, '\n') + 1) {
        if (starts_with(line, PROBE_ENDS)) return driver_log_rewind(kept);
        if (starts_with(line, CALL_ENDS)) kept = (size_t)(strchr(line, '\n') + 1 - lines);
    }
}

/* The driver calls it on the failing thread before the call returns. It does not promise to: a message that comes
 * on another thread is dropped, since every call starts by rewinding. */
static void hear(void *data, int level, char *message, size_t length) {
    (void)data, (void)level;
    if (this_thread.is_in_own_call) return;
    const size_t around = sizeof "\n";
    size_t used = driver_log_length();
    length = strnlen(message, length);
    while (length > 0 && message[length - 1] == '\n') length--;
    if (length == 0 || used + around >= sizeof lines) return;
    length = smaller(length, sizeof lines - used - around);
    *(char *)mempcpy(lines + used, message, length) = '\n';
    this_thread.log_length = used + length + 1;
    drop_probe();
}

void driver_log_listen(void) {
    void *handle;
    DRIVER(cuLogsRegisterCallback, hear, NULL, &handle);
}

const char *driver_log_lines(void) {
    lines[this_thread.log_length] = '\0';
    return this_thread.log_length ? lines : NULL;
}
