#include "track/driver_log.h"

#include <stdatomic.h>

#include "core/driver.h"

static THREAD_LOCAL char lines[768];
static THREAD_LOCAL size_t used;

/* The driver calls it on the failing thread before the call returns. It does not promise to: a message that comes
 * on another thread is dropped, since every call starts by rewinding. */
static void hear(void *data, int level, char *message, size_t length) {
    (void)data, (void)level;
    if (driver_call_is_ours) return;
    const size_t around = sizeof "\n";
    length = strnlen(message, length);
    while (length > 0 && message[length - 1] == '\n') length--;
    if (length == 0 || used + around >= sizeof lines) return;
    if (length > sizeof lines - used - around) length = sizeof lines - used - around;
    memcpy(lines + used, message, length);
    used += length;
    lines[used++] = '\n';
}

int driver_log_on_init(struct call *call) {
    static atomic_bool listening;
    int code = call_real(call);
    void *handle;
    if (code == CODE_SUCCESS && !atomic_exchange(&listening, true)) DRIVER(cuLogsRegisterCallback, hear, NULL, &handle);
    return code;
}

size_t driver_log_length(void) { return used; }

void driver_log_rewind(size_t length) { used = length; }

const char *driver_log_lines(void) {
    lines[used] = '\0';
    return used ? lines : NULL;
}
