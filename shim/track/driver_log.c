#include "track/driver_log.h"

#include "core/driver.h"

static THREAD_LOCAL char lines[768];
THREAD_LOCAL size_t driver_log_used;

/* The driver calls it on the failing thread before the call returns. It does not promise to: a message that comes
 * on another thread is dropped, since every call starts by rewinding. */
static void hear(void *data, int level, char *message, size_t length) {
    (void)data, (void)level;
    if (driver_call_is_ours) return;
    const size_t around = sizeof "\n";
    length = strnlen(message, length);
    while (length > 0 && message[length - 1] == '\n') length--;
    if (length == 0 || driver_log_used + around >= sizeof lines) return;
    if (length > sizeof lines - driver_log_used - around) length = sizeof lines - driver_log_used - around;
    memcpy(lines + driver_log_used, message, length);
    driver_log_used += length;
    lines[driver_log_used++] = '\n';
}

void driver_log_listen(void) {
    void *handle;
    DRIVER(cuLogsRegisterCallback, hear, NULL, &handle);
}

const char *driver_log_lines(void) {
    lines[driver_log_used] = '\0';
    return driver_log_used ? lines : NULL;
}
