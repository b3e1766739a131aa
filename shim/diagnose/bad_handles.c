/* A handle that is null, was destroyed, or is of another kind than the call takes. */
#include "diagnose/bad_handles.h"

#include "diagnose/explainers.h"
#include "state/captures.h"
#include "state/refusals.h"

/* Their first argument gets a handle. */
#define MAKERS "*@(Create|Malloc|Open|Import|Load|Get?(Default)MemPool|Instantiate|GraphClone|GetMapped|FuncGetModule)*"

static const struct kind_words {
    const char *noun, *made, *ended;
    const char *runtime_maker, *driver_maker;
} kinds[HANDLE_KINDS] = {
    [HANDLE_EVENT] = {"event", "created", "destroyed", "cudaEventCreate", "cuEventCreate"},
    [HANDLE_STREAM] = {"stream", "created", "destroyed", "cudaStreamCreate", "cuStreamCreate"},
    [HANDLE_ARRAY] = {"array", "created", "freed", "cudaMallocArray", "cuArrayCreate"},
    [HANDLE_MIPMAP] = {"mipmapped array", "created", "freed", "cudaMallocMipmappedArray", "cuMipmappedArrayCreate"},
    [HANDLE_TEXTURE] = {"texture object", "created", "destroyed", "cudaCreateTextureObject", "cuTexObjectCreate"},
    [HANDLE_SURFACE] = {"surface object", "created", "destroyed", "cudaCreateSurfaceObject", "cuSurfObjectCreate"},
    [HANDLE_MODULE] = {"module", "loaded", "unloaded", NULL, "cuModuleLoad"},
    [HANDLE_LIBRARY] = {"library", "loaded", "unloaded", "cudaLibraryLoadData", "cuLibraryLoadData"},
    [HANDLE_KERNEL] = {"kernel", "found", "unloaded", NULL, "cuModuleGetFunction"},
    [HANDLE_GRAPH] = {"graph", "created", "destroyed", "cudaGraphCreate or cudaStreamEndCapture",
                      "cuGraphCreate or cuStreamEndCapture"},
    [HANDLE_EXECUTABLE] = {"executable graph", "instantiated", "destroyed", "cudaGraphInstantiate",
                           "cuGraphInstantiate"},
    [HANDLE_POOL] = {"pool", "created", "destroyed", "cudaMemPoolCreate", "cuMemPoolCreate"},
    [HANDLE_PHYSICAL] = {"physical memory", "created", "released", NULL, "cuMemCreate"},
    [HANDLE_RESERVATION] = {"range", "reserved", "freed", NULL, "cuMemAddressReserve"},
};

/* For glob_matches. The first row that fits an argument counts. */
static const struct parameter_row {
    const char *calls, *names;
    enum handle_kind kind;
} parameters[] = {
    {"*", "@(event|hEvent|hStart|hEnd)", HANDLE_EVENT},
    {"*ElapsedTime", "@(start|end)", HANDLE_EVENT},
    {"*", "@(stream|hStream)", HANDLE_STREAM},
    {"*", "@(array|hArray|srcArray|dstArray)", HANDLE_ARRAY},
    {"cudaMemcpy*ToArray*", "dst", HANDLE_ARRAY},
    {"cudaMemcpy*@(FromArray|ArrayTo)*", "src", HANDLE_ARRAY},
    {"*", "@(mipmappedArray|hMipmappedArray)", HANDLE_MIPMAP},
    {"*", "texObject", HANDLE_TEXTURE},
    {"*", "surfObject", HANDLE_SURFACE},
    {"*", "@(hmod|mod)", HANDLE_MODULE},
    {"*", "@(library|lib)", HANDLE_LIBRARY},
    {"cu[!d]*", "@(f|hfunc|kernel)", HANDLE_KERNEL},
    {"cuGraph@(Launch|Upload)", "hGraph", HANDLE_EXECUTABLE},
    {"*", "@(graphExec|hGraphExec)", HANDLE_EXECUTABLE},
    {"*Graph*", "@(graph|hGraph|originalGraph|childGraph)", HANDLE_GRAPH},
    {"*", "@(pool|memPool)", HANDLE_POOL},
    {"cuMem@(Map|Release|ExportToShareableHandle|GetAllocationPropertiesFromHandle)", "handle", HANDLE_PHYSICAL},
};

static const char *article(const char *noun) { return strchr("aeiou", noun[0]) ? "an" : "a"; }

static const char *maker_of(const struct failed_call *failed, enum handle_kind kind) {
    return failed->is_runtime && kinds[kind].runtime_maker ? kinds[kind].runtime_maker : kinds[kind].driver_maker;
}

bool failed_handle(const struct failed_call *failed, const char *names, enum handle_kind kind,
                   struct handle_record *found) {
    return handles_find_live(kind, failed_word(failed, names), found);
}

struct phrase explain_handle(struct explanation *explanation, const struct handle_record *record) {
    const struct kind_words *words = &kinds[record->kind];
    explain_place(explanation, "created", record->created, phrase("the %s was %s", words->noun, words->made).chars, 0);
    return phrase("the %s %s at %s", words->noun, words->made, phrase_of_site(record->created, NULL).chars);
}

/* Other codes have other causes too, and a handle that we did not see being made can have the same value. */
static bool is_about_handles(int code) { return code == CODE_INVALID_HANDLE || code == CODE_CONTEXT_DESTROYED; }

static bool explain_destroyed(const char *subject, const struct handle_record *record,
                              struct explanation *explanation) {
    const struct kind_words *words = &kinds[record->kind];
    const struct release *end = &record->destroyed;
    explain_as(explanation, CAUSE_DESTROYED_HANDLE, "%s %s, which was already %s %s", subject,
               explain_handle(explanation, record).chars, words->ended, phrase_of_release(end).chars);
    explain_place(explanation, "destroyed", end->site, phrase("it was %s by %s", words->ended, end->call).chars, 0);
    if (glob_matches("*@(Reset|Ctx)*", end->call)) {
        return explain_hint(explanation, "%s ends all that belongs to the context: get a new %s after it", end->call,
                            words->noun);
    }
    return explain_hint(explanation,
                        "call %s once, after the last use; if two objects hold this handle, as after a copy, let only "
                        "one of them own it",
                        end->call);
}

static bool explain_unloaded(const char *name, const struct handle_record *kernel, struct explanation *explanation) {
    struct handle_record code;
    if (!handles_find(HANDLE_MODULE, kernel->parent, &code) || !code.destroyed.call || code.serial > kernel->serial)
        return false;
    explanation->likelihood = "likely";
    return explain_destroyed(phrase("%s is a kernel of", name).chars, &code, explanation);
}

static bool explain_null(const struct failed_call *failed, const char *name, enum handle_kind kind,
                         struct explanation *explanation) {
    if (kind == HANDLE_STREAM || kind == HANDLE_TEXTURE || kind == HANDLE_SURFACE ||
        failed_is(failed, "cudaFree*Array"))
        return false;
    explain_as(explanation, CAUSE_BAD_HANDLE, "%s is null, and so no %s", name, kinds[kind].noun);
    return explain_hint(explanation, "get it from %s first; if you do, see that that call succeeded",
                        maker_of(failed, kind));
}

bool explain_unfit_handle(const struct failed_call *failed, const char *name, enum handle_kind kind, uint64_t value,
                          struct explanation *explanation) {
    struct handle_record record;
    if (!value) return explain_null(failed, name, kind, explanation);
    if (!handles_find(kind, value, &record) || record.kind == HANDLE_SUBGRAPH) return false;
    if (record.kind == HANDLE_KERNEL) return kind == HANDLE_KERNEL && explain_unloaded(name, &record, explanation);
    if ((record.kind == kind) != !!record.destroyed.call) return false;
    if (record.kind == kind) {
        if (kind == HANDLE_GRAPH && captures_are_open()) return false; /* a capture's own can have the same value */
        if (!is_about_handles(failed->code)) explanation->likelihood = "likely";
        return explain_destroyed(phrase(kind == HANDLE_RESERVATION ? "%s is in" : "%s is", name).chars, &record,
                                 explanation);
    }
    explain_as(explanation, CAUSE_BAD_HANDLE, "%s must be %s %s, but is %s", name, article(kinds[kind].noun),
               kinds[kind].noun, explain_handle(explanation, &record).chars);
    return explain_hint(explanation, "pass what %s gives, and check the order of the arguments",
                        maker_of(failed, kind));
}

bool explain_bad_handle(const struct failed_call *failed, struct explanation *explanation) {
    for (size_t i = failed_is(failed, MAKERS); i < failed->arg_count; i++) {
        const struct arg *arg = &failed->args[i];
        const struct parameter_row *row = parameters;
        const struct parameter_row *end = parameters + COUNT_OF(parameters);
        while (row < end && !(glob_matches(row->names, arg->name) && failed_is(failed, row->calls))) row++;
        if (row < end && explain_unfit_handle(failed, arg->name, row->kind, arg->number, explanation)) return true;
    }
    const struct refusal *refusal = failed->call->refusal;
    return refusal &&
           explain_unfit_handle(failed, "the stream", HANDLE_STREAM, (uintptr_t)refusal->stream, explanation);
}
