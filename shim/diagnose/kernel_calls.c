/* A kernel that is none, that lacks its arguments, or that cannot have an attribute. */
#include "diagnose/explainers.h"
#include "process/lock.h"
#include "process/module.h"
#include "stack/names.h"
#include "stack/symbolize.h"
#include "state/kernels.h"
#include "state/refusals.h"

enum { PERCENT_MAX = 100 };

struct function {
    uintptr_t address;
    struct phrase name;
};

static void name_function(void *data) {
    struct function *function = data;
    const char *name = stack_function_at(function->address);
    function->name = phrase("%s", name ? names_shortened(name) : "");
}

bool explain_no_kernel(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *arg = failed_pointer(failed, "func");
    if (!arg || starts_with(api_symbol(failed->call->hook->function), "__")) return false;
    if (!arg->number) {
        explain_as(explanation, CAUSE_NULL_POINTER, "func is a null pointer");
        return explain_hint(explanation, "pass the __global__ function itself");
    }
    const struct refusal *refusal = failed->call->refusal;
    struct function function = {.address = arg->number};
    if ((refusal && (uintptr_t)refusal->kernel != arg->number) || !module_at(arg->number, &(struct module){0}))
        return false;
    lock_run(name_function, &function);
    explanation->likelihood = "likely";
    explain_as(explanation, CAUSE_BAD_HANDLE, "func is %s, which this runtime does not know as a kernel",
               function.name.chars[0] ? function.name.chars : "an address in the program");
    return explain_hint(explanation,
                        "pass a __global__ function itself, and no host function, name or address of a pointer; one in "
                        "another library needs both to use the shared runtime");
}

bool explain_kernel_arguments(const struct failed_call *failed, struct explanation *explanation) {
    const struct refusal *refusal = failed->call->refusal;
    if (refusal && refusal->has_arguments_twice) {
        explain_as(explanation, CAUSE_BAD_VALUE, "the kernel's arguments are given both in kernelParams and in extra");
        return explain_hint(explanation, "pass null for one of the two");
    }
    const struct kernel *kernel = refusal && refusal->lacks_arguments ? kernels_get(refusal->kernel) : NULL;
    if (!kernel || !kernel->parameter_count) return false;
    explain_as(explanation, CAUSE_NULL_POINTER, "the kernel has %s%zu parameter%s, but the array of arguments is null",
               kernel->has_more_parameters ? "at least " : "", kernel->parameter_count,
               kernel->parameter_count == 1 ? "" : "s");
    return explain_hint(explanation,
                        "pass an array with the address of each argument, as in void *args[] = {&data, &n}");
}

bool explain_kernel_attribute(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *name = failed_argument(failed, "attr?(ib)");
    uint64_t attribute = failed_value(failed, name);
    int value = (int)failed_word(failed, "val?(ue)");
    if (attribute == KERNEL_CARVEOUT && (value < -1 || value > PERCENT_MAX)) {
        explain_as(explanation, CAUSE_BAD_VALUE, "the carveout is %d, but it is a percentage", value);
        return explain_hint(explanation,
                            "pass 0 to 100, or -1 for the default; bytes go to MaxDynamicSharedMemorySize");
    }
    if (attribute >= KERNEL_CLUSTER_X && attribute <= KERNEL_CLUSTER_Z && value > 0) {
        explanation->likelihood = "likely";
        explain_as(explanation, CAUSE_CLUSTER_SIZE,
                   "the kernel was compiled with a size of cluster, which cannot be changed");
        return explain_hint(explanation, "leave this call out, or the kernel's __cluster_dims__");
    }
    if (attribute >= KERNEL_DYNAMIC_SHARED_MAX && attribute != KERNEL_NEEDS_CLUSTER) return false;
    explain_as(explanation, CAUSE_BAD_VALUE, "%s can only be read: the compiler sets it", args_format(name).chars);
    return explain_hint(explanation, "change the kernel, its __launch_bounds__ or the compiler's flags");
}
