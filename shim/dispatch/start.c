#include "dispatch/start.h"

#include "api/cuda_abi.h"
#include "checks/fault/asserts.h"
#include "checks/fault/driver_abort.h"
#include "checks/fault/dump_config.h"
#include "checks/fault/dump_takeover.h"
#include "checks/host_access/host_access.h"
#include "process/settings.h"
#include "state/driver_log.h"
#include "state/first_use.h"
#include "state/launch.h"

int start_on_init(struct call *call) {
    dump_takeover_prepare();
    int code = call_real(call);
    if (code == CODE_SUCCESS) dump_takeover_begin();
    if (code != CODE_SUCCESS || !first_use_note(call)) return code;
    launch_note_start();
    driver_log_listen();
    asserts_listen();
    dump_config_note();
    driver_abort_listen();
    if (settings()->handle_segv) host_access_watch();
    return code;
}

ON_LOAD static void read_settings(void) {
    settings();
    dump_config_undo_if_unwanted();
}
