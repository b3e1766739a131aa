/* The properties of pools and of physical memory, and who may use those. */
#include <inttypes.h>

#include "diagnose/bad_handles.h"
#include "diagnose/device_number.h"
#include "diagnose/explainers.h"
#include "process/peek.h"

enum { DESCRIPTORS_READ = 256 };

/* CUmemAllocationProp starts as a pool's properties do. */
bool explain_properties(const struct failed_call *failed, struct explanation *explanation) {
    struct pool_properties properties;
    if (!failed_read(failed, "@(prop|poolProps)", &properties, offsetof(struct pool_properties, windows_only)))
        return false;
    if (properties.type == 0) {
        explain_as(explanation, CAUSE_BAD_VALUE, "the properties' %s is 0, which is no type of allocation",
                   strstr(failed->name, "Pool") ? "allocType" : "type");
        return explain_hint(explanation, "set it to %s",
                            failed_spelling(failed, "cudaMemAllocationTypePinned", "CU_MEM_ALLOCATION_TYPE_PINNED"));
    }
    if (properties.handle_types & SHARE_ON_WINDOWS) {
        explain_as(explanation, CAUSE_BAD_FLAGS, "the properties ask for a type of handle that only Windows has");
        return explain_hint(explanation, "ask for a POSIX file descriptor, or for none");
    }
    /* A pool of managed memory needs no location. */
    if (properties.type != PHYSICAL_PINNED && properties.location_type == LOCATION_NONE) return false;
    return explain_location(failed, "location", (struct memory_location){properties.location_type, properties.gpu},
                            explanation);
}

bool explain_access_list(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *list = failed_pointer(failed, "@(desc|descList|map)");
    uint64_t count = min_u64(failed_word(failed, "count"), DESCRIPTORS_READ);
    struct memory_access access;
    struct handle_record pool;
    bool has_pool = failed_handle(failed, "@(pool|memPool)", HANDLE_POOL, &pool);
    for (size_t i = 0; i < count && peek(&access, list->number + i * sizeof access, sizeof access); i++) {
        struct memory_location location = {access.location_type, access.gpu};
        if (explain_location(failed, phrase("%s[%zu].location", list->name, i).chars, location, explanation))
            return true;
        if (!has_pool || location.type != LOCATION_DEVICE || pool.parent != (uint64_t)location.id ||
            access.flags == ACCESS_READ_WRITE)
            continue;
        explain_as(explanation, CAUSE_BAD_VALUE, "%s[%zu] takes access away from GPU %d, on which %s lies", list->name,
                   i, location.id, explain_handle(explanation, &pool).chars);
        return explain_hint(explanation, "list only other GPUs; a pool's own can always read and write");
    }
    return false;
}

static bool is_default(const struct handle_record *pool) { return strstr(pool->created_by, "Default"); }

bool explain_default_pool(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record pool;
    if (!failed_handle(failed, "@(pool|memPool)", HANDLE_POOL, &pool) || !is_default(&pool)) return false;
    explain_as(explanation, CAUSE_BAD_HANDLE, "this is a GPU's default pool, from %s at %s, which cannot be %s",
               pool.created_by, phrase_of_site(pool.created, NULL).chars,
               strstr(failed->name, "Destroy") ? "destroyed" : "shared");
    if (strstr(failed->name, "Destroy"))
        return explain_hint(explanation, "leave the call out; cudaMemPoolTrimTo gives its memory back");
    return explain_hint(explanation, "create a pool whose handleTypes has the type that you export");
}

bool explain_pool_attribute(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *attribute = failed_argument(failed, "attr");
    uint64_t value;
    if (attribute->type != ARG_CONSTANT) return false;
    if (glob_matches("*@(Current|CURRENT)", attribute->constant)) {
        explain_as(explanation, CAUSE_BAD_VALUE, "%s can only be read", attribute->constant);
        return explain_hint(explanation,
                            "to make the pool keep memory, set its release threshold; to shrink it, trim it");
    }
    if (!glob_matches("*@(High|HIGH)", attribute->constant) || !failed_read(failed, "value", &value, sizeof value) ||
        !value)
        return false;
    explain_as(explanation, CAUSE_BAD_VALUE, "%s can only be reset to 0, but the value is %" PRIu64,
               attribute->constant, value);
    return explain_hint(explanation, "pass the address of a uint64_t that is 0");
}

bool explain_full_pool(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record pool;
    uint64_t size = failed_word(failed, "@(size|bytesize)");
    if (!failed_handle(failed, "@(pool|memPool)", HANDLE_POOL, &pool) || !pool.size || size <= pool.size ||
        (int64_t)size < 0)
        return false;
    explain_as(explanation, CAUSE_OUT_OF_MEMORY, "it asks for %s, but %s has a maxSize of %s",
               phrase_of_size(size).chars, explain_handle(explanation, &pool).chars, phrase_of_size(pool.size).chars);
    return explain_hint(explanation, "raise maxSize, or leave it at 0 for no limit");
}
