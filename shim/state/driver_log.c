#include "state/driver_log.h"

#include "process/driver.h"

static THREAD_LOCAL char lines[768];

/* A runtime asks in this way whether the thread has a context, and not through the gate (intercept/proc_address.c). */
static void drop_probe(void) {
    const char *probe = strstr(driver_log_lines(),
                               "No CUDA context is current to the calling thread\n"
                               "Returning 201 (CUDA_ERROR_INVALID_CONTEXT) from cuCtxGetDevice");
    if (probe) driver_log_rewind((size_t)(probe - lines));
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
    length = min_u64(length, sizeof lines - used - around);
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
