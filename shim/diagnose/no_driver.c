/* A driver that is missing, a stub, too old, or at odds with its kernel module. */
#include <dlfcn.h>
#include <stdatomic.h>

#include "diagnose/explainers.h"
#include "process/driver.h"
#include "process/dynamic.h"
#include "process/loader.h"

#define UPDATE "update the NVIDIA driver (nvidia-smi shows the newest CUDA that it supports)"

struct installed {
    bool is_loaded;
    int version;          /* 0 if it does not say */
    struct phrase detail; /* its path, or why it could not be loaded */
};

static struct installed ask_driver(const struct module *module) {
    struct installed installed = {.is_loaded = true, .detail = phrase("%s", module->name)};
    int (*get_version)(int *) = dynamic_lookup(module, "cuDriverGetVersion");
    if (get_version && get_version(&installed.version) != CODE_SUCCESS) installed.version = 0;
    return installed;
}

/* This loads the driver as the runtime did, which does not start CUDA. */
static struct installed load_driver(void) {
    void *handle = dlopen("libcuda.so.1", RTLD_LAZY);
    struct installed installed = {.is_loaded = handle, .detail = phrase("%s", handle ? "libcuda.so.1" : dlerror())};
    struct module module;
    if (handle && module_at((uintptr_t)loader_lookup(handle, "cuDriverGetVersion"), &module))
        installed = ask_driver(&module);
    if (handle) loader_close(handle);
    loader_clear_error();
    return installed;
}

/* The runtime calls the loader in its first call alone, so we do in no later one: that would clear dlerror. */
static struct installed find_driver(void) {
    static struct installed first;
    static atomic_bool is_taken, is_known;
    struct module module;
    if (driver_module(&module)) return ask_driver(&module);
    if (is_known) return first;
    struct installed installed = load_driver();
    if (!atomic_exchange(&is_taken, true)) {
        first = installed;
        is_known = true;
    }
    return installed;
}

static struct phrase version_text(int version) { return phrase("%d.%d", version / 1000, version % 1000 / 10); }

static struct phrase runtime_text(const struct failed_call *failed) {
    if (failed->runtime_version) return phrase("CUDA %s", version_text(failed->runtime_version).chars);
    return failed->is_runtime ? phrase("CUDA %d", failed->call->hook->function->major) : phrase("CUDA");
}

static bool explain_too_old(const struct failed_call *failed, int version, struct explanation *explanation) {
    if (failed->code == CODE_NO_DRIVER && version / 1000 >= failed->call->hook->function->major) return false;
    if (failed->code == CODE_CALL_TOO_NEW && version >= failed->runtime_version) return false;
    struct phrase newest = version_text(version);
    struct phrase need = failed->code == CODE_PTX_TOO_NEW ? phrase("the kernel's PTX comes from a newer toolkit")
                         : failed->code == CODE_CALL_TOO_NEW
                             ? phrase("this call of %s needs a newer one", runtime_text(failed).chars)
                             : phrase("the program was built with %s", runtime_text(failed).chars);
    explain_as(explanation, CAUSE_NO_DRIVER, "the driver supports CUDA up to %s, but %s", newest.chars, need.chars);
    return explain_hint(explanation, UPDATE ", or build with CUDA %s%s", newest.chars,
                        failed->code == CODE_PTX_TOO_NEW ? ", or with -arch=native so that no PTX is needed" : "");
}

bool explain_no_driver(const struct failed_call *failed, struct explanation *explanation) {
    struct installed found = find_driver();
    if (failed->code == CODE_STUB_DRIVER) {
        explain_as(explanation, CAUSE_NO_DRIVER, "%s is the toolkit's stub, which is only for linking",
                   found.detail.chars);
        return explain_hint(
            explanation, "take its folder out of LD_LIBRARY_PATH and the run path, so that the real driver is found");
    }
    if (!found.is_loaded && failed->code == CODE_NO_DRIVER) {
        explain_as(explanation, CAUSE_NO_DRIVER,
                   "the program was built with %s, but no NVIDIA driver can be loaded: %s", runtime_text(failed).chars,
                   found.detail.chars);
        return explain_hint(explanation,
                            "run it on a machine with a GPU and its driver; start a container with --gpus all");
    }
    if (found.version == 0) return false;
    if (failed->code != CODE_DRIVER_MISMATCH && failed->code != CODE_NO_FORWARD_COMPATIBILITY) {
        return explain_too_old(failed, found.version, explanation);
    }
    explain_as(explanation, CAUSE_NO_DRIVER, "%s, for CUDA %s, does not go with the driver in the kernel",
               found.detail.chars, version_text(found.version).chars);
    return explain_hint(explanation,
                        "reboot if the driver was just updated; else take CUDA's compat folder out of LD_LIBRARY_PATH");
}
