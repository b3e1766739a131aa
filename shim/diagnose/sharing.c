/* Memory and events that do not get from one process to another. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "diagnose/bad_handles.h"
#include "diagnose/explainers.h"
#include "process/driver.h"

static bool explain_own_handle(struct explanation *explanation) {
    explain_as(explanation, CAUSE_BAD_IPC_HANDLE, "the handle is from this very process, and only another can open it");
    return explain_hint(explanation, "within one process, threads included, use the original pointer or event");
}

bool explain_ipc_open(const struct failed_call *failed, struct explanation *explanation) {
    struct ipc_memory handle;
    if (!failed_read(failed, "handle", &handle, sizeof handle)) return false;
    if (memcmp(&handle, &(struct ipc_memory){0}, sizeof handle) == 0) {
        explain_as(explanation, CAUSE_BAD_IPC_HANDLE, "the handle is all zeros");
        return explain_hint(
            explanation, "see that the other process's call for it succeeded, and wait until all 64 bytes have come");
    }
    if (failed->code == CODE_NO_CONTEXT) {
        if (!contexts_current()) return false;
        if (handle.process != (uint64_t)getpid()) explanation->likelihood = "likely";
        return explain_own_handle(explanation);
    }
    bool names_process = strstr(failed->name, "Mem") && handle.process > 0 && handle.process <= INT_MAX;
    if (!names_process || kill((pid_t)handle.process, 0) == 0 || errno != ESRCH) return false;
    explanation->likelihood = "likely";
    explain_as(explanation, CAUSE_BAD_IPC_HANDLE,
               "the handle is from process %" PRIu64 ", which has ended, or is in another container or machine",
               (uint64_t)handle.process);
    return explain_hint(explanation,
                        "keep that process and its allocation alive until this one has closed the handle; containers "
                        "need --ipc=host and --pid=host");
}

bool explain_export(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record record;
    bool is_pool = strstr(failed->name, "Pool");
    uint64_t wanted = failed_word(failed, "handleType");
    if (!failed_handle(failed, is_pool ? "@(pool|memPool)" : "handle", is_pool ? HANDLE_POOL : HANDLE_PHYSICAL,
                       &record) ||
        !wanted || record.flags & wanted)
        return false;
    const char *field = is_pool ? "handleTypes" : "requestedHandleTypes";
    explain_as(explanation, CAUSE_MISSING_FLAG, "%s has %s 0x%x, so it cannot be exported as %s",
               explain_handle(explanation, &record).chars, field, record.flags,
               args_format(failed_argument(failed, "handleType")).chars);
    return explain_hint(explanation, "put that type into %s when you create it", field);
}

bool explain_pointer_export(const struct failed_call *failed, struct explanation *explanation) {
    void *handle = NULL;
    struct handle_record pool;
    int code = DRIVER(cuPointerGetAttributes, 1, &(int){POINTER_POOL}, (void *[]){&handle},
                      (const void *)failed_word(failed, "ptr"));
    if (code != CODE_SUCCESS || !handles_find_live(HANDLE_POOL, (uintptr_t)handle, &pool) || pool.flags) return false;
    explain_as(explanation, CAUSE_MISSING_FLAG, "ptr is from %s, whose handleTypes is 0, so it cannot be shared",
               explain_handle(explanation, &pool).chars);
    return explain_hint(explanation,
                        "allocate it from a pool whose handleTypes has a type, and export that pool first");
}

bool explain_import(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *arg = &failed->args[1];
    if (failed_word(failed, "*andleType") != SHARE_BY_DESCRIPTOR) return false;
    if (arg->number > INT_MAX && (int64_t)arg->number > 0) {
        explain_as(explanation, CAUSE_BAD_IPC_HANDLE, "%s is an address, but must be the file descriptor itself",
                   arg->name);
        return explain_hint(explanation, "pass (void *)(uintptr_t)descriptor, with no &");
    }
    if (fcntl((int)arg->number, F_GETFD) >= 0) return false;
    explain_as(explanation, CAUSE_BAD_IPC_HANDLE, "file descriptor %d is not open in this process", (int)arg->number);
    return explain_hint(explanation,
                        "its number means nothing in another process: send it over a Unix socket, with SCM_RIGHTS");
}
