#include "checks/start.h"

#include "api/cuda_abi.h"
#include "checks/aborts.h"
#include "checks/host_access.h"
#include "core/settings.h"
#include "dump/arming.h"
#include "dump/takeover.h"
#include "track/asserts.h"
#include "track/driver_log.h"
#include "track/first_use.h"
#include "track/launch.h"

int start_on_init(struct call *call) {
    takeover_prepare();
    int code = call_real(call);
    if (code == CODE_SUCCESS) takeover_begin();
    if (code != CODE_SUCCESS || !first_use_note(call)) return code;
    launch_note_start();
    driver_log_listen();
    asserts_listen();
    arming_note();
    aborts_listen();
    if (settings()->handle_segv) host_access_watch();
    return code;
}

ON_LOAD static void read_settings(void) {
    settings();
    arming_undo_if_unwanted();
}
