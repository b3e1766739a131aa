#include "diagnose/bad_arguments.h"

#include "stack/names.h"
#include "state/peers.h"

/* A larger struct is mostly a library's, with arrays that are only partly set: their stale bytes look like pointers. */
enum { WORD = sizeof(uintptr_t), STRUCT_SEARCHED = 128 };

/* How much a bad value in such an argument says, least first. */
enum weight { WEIGHT_NONE, WEIGHT_NULL, WEIGHT_IN_STRUCT, WEIGHT_UNTYPED, WEIGHT_TYPED };

#define NUMBERS "@(double|?(unsigned )long?( long))"
#define FUNCTION_POINTERS "*\\(\\*\\)*"

struct candidate {
    enum weight weight;
    struct phrase name;
    const char *type;
    struct pointer pointer;
};

static enum weight weight_of(const char *type, size_t size) {
    if (size % WORD || size > STRUCT_SEARCHED || glob_matches(NUMBERS, type)) return WEIGHT_NONE;
    if (glob_matches(FUNCTION_POINTERS, type)) return WEIGHT_NONE;
    if (glob_matches("*[*&]?( restrict| const)", type)) return WEIGHT_TYPED;
    return type || size > WORD ? WEIGHT_IN_STRUCT : WEIGHT_UNTYPED;
}

/* Such as the end of a range, which is not followed. */
static bool ends_a_allocation(const struct pointer *pointer) {
    struct allocation before;
    return allocations_find(pointer->address - 1, &before) && allocation_end(&before) == pointer->address;
}

static enum weight judge(const struct faulted_launch *launch, struct pointer *pointer, enum weight weight) {
    pointer_look_closer(pointer);
    switch (pointer->state) {
    case POINTER_NULL:
        return weight == WEIGHT_TYPED ? WEIGHT_NULL : WEIGHT_NONE;
    case POINTER_LIVE:
        return peers_shut_out(launch->gpu, &pointer->allocation) ? weight : WEIGHT_NONE;
    case POINTER_FREED:
        return pointer->release.clock < launch->work->order && !ends_a_allocation(pointer) ? weight : WEIGHT_NONE;
    case POINTER_HOST: {
        bool looks_stale =
            weight == WEIGHT_IN_STRUCT && (pointer->place == HOST_STACK || pointer->place == HOST_CONSTANT);
        return launch->gpu && !launch->gpu->reaches_host && !looks_stale ? weight : WEIGHT_NONE;
    }
    default:
        return WEIGHT_NONE;
    }
}

static struct phrase argument_name(size_t index) { return phrase("argument %zu", index + 1); }

static struct candidate find_worst(const struct faulted_launch *launch) {
    const struct kernel *kernel = launch->work->kernel;
    const char *types[PARAMETERS_MAX];
    kernel_parameter_types(kernel, types);
    struct candidate worst = {0};
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct parameter parameter = kernel->parameters[i];
        enum weight most = weight_of(types[i], parameter.size);
        if (!launch->is_guilty && most != WEIGHT_TYPED) continue;
        for (size_t at = 0; most > worst.weight && at < parameter.size; at += WORD) {
            struct pointer pointer = pointer_in_table(faulted_word(launch, parameter.offset + at));
            enum weight weight = judge(launch, &pointer, most);
            if (weight <= worst.weight) continue;
            worst = (struct candidate){weight, argument_name(i), types[i], pointer};
            if (parameter.size > WORD) worst.name = phrase("argument %zu at byte %zu", i + 1, at);
        }
    }
    return worst;
}

struct verdict {
    enum cause cause;
    struct phrase what, fix;
};

static struct verdict verdict_on(const struct pointer *pointer, const struct gpu *gpu) {
    if (pointer->state == POINTER_NULL) {
        return (struct verdict){CAUSE_NULL_POINTER,
                                phrase("a null pointer%s", pointer->address ? " plus an offset" : ""),
                                phrase("allocate it before the launch, and see that the allocation succeeded")};
    }
    if (pointer->state == POINTER_FREED) {
        return (struct verdict){CAUSE_NOT_ALLOCATED,
                                phrase("%s an allocation that was freed before the launch, %s",
                                       pointer_offset(pointer).chars, phrase_of_release(&pointer->release).chars),
                                phrase("free the allocation only after the last kernel that uses it")};
    }
    if (pointer->state == POINTER_LIVE) {
        int own = pointer->allocation.gpu;
        return (struct verdict){CAUSE_WRONG_DEVICE,
                                phrase("memory of GPU %d, which GPU %d has no access to", own, gpu->index),
                                phrase("launch on GPU %d, copy the data with cudaMemcpyPeer, or call "
                                       "cudaDeviceEnablePeerAccess(%d, 0)",
                                       own, own)};
    }
    const char *fix =
        pointer_holds_allocation(pointer)
            ? "it holds a device pointer, so leave out an &, or copy the array of pointers to the device too"
            : "pass memory from cudaMalloc and fill it with cudaMemcpy, or use cudaMallocManaged";
    return (struct verdict){CAUSE_HOST_POINTER, phrase("%s, which the GPU cannot reach", pointer_memory(pointer).chars),
                            phrase("%s%s", fix, pointer_variable_advice(pointer))};
}

bool explain_bad_argument(const struct faulted_launch *launch, struct explanation *explanation) {
    struct candidate worst = find_worst(launch);
    if (worst.weight < (launch->is_guilty ? WEIGHT_NULL : WEIGHT_TYPED)) return false;
    static const char *const doubts[] = {
        [WEIGHT_NULL] = "that is a possible cause, unless the kernel allows for null",
        [WEIGHT_IN_STRUCT] = "that is a possible cause, unless those bytes are no pointer or are not used",
        [WEIGHT_UNTYPED] = "that is the likely cause, if the argument is a pointer",
        [WEIGHT_TYPED] = "that is the likely cause",
    };
    const char *kernel = launch->work->kernel->signature;
    struct phrase type = worst.type ? phrase(" (%s)", names_shortened(worst.type)) : phrase("%s", "");
    struct phrase whose = launch->is_guilty
                              ? phrase("%s", "")
                              : phrase(" of suspect %s, from %s,", names_shortened(names_function(kernel)),
                                       phrase_of_site(launch->work->site, kernel).chars);
    struct verdict verdict = verdict_on(&worst.pointer, launch->gpu);
    explanation->likelihood = worst.weight >= WEIGHT_UNTYPED ? "likely" : "possible";
    explain_as(explanation, verdict.cause, "%s%s%s is %s; %s", worst.name.chars, type.chars, whose.chars,
               verdict.what.chars, doubts[worst.weight]);
    explain_pointer(explanation, worst.name.chars, &worst.pointer);
    if (glob_matches("*&", worst.type) && worst.pointer.state == POINTER_HOST) {
        return explain_hint(explanation,
                            "a reference is passed as the host's address: make the kernel take it by value");
    }
    return explain_hint(explanation, "%s", verdict.fix.chars);
}

void explain_kernel_pointers(const struct faulted_launch *launch, struct explanation *explanation) {
    const struct kernel *kernel = launch->work->kernel;
    const char *types[PARAMETERS_MAX];
    kernel_parameter_types(kernel, types);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        struct parameter parameter = kernel->parameters[i];
        if (weight_of(types[i], parameter.size) < WEIGHT_UNTYPED) continue;
        explain_address(explanation, argument_name(i).chars, faulted_word(launch, parameter.offset),
                        launch->work->order);
    }
}
