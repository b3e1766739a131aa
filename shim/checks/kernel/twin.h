/* A rewritten kernel, loaded beside its original. The driver compiles it, and keeps the result in its cache of compiled
 * PTX, whose key is the text and whose entries it verifies. Never call these under the lock. */
#pragma once

#include "checks/kernel/device.h"
#include "checks/kernel/rewrite.h"
#include "state/modules.h"

/* The attributes that a program can set. */
enum { SETTINGS_COUNT = 7 };

/* The room that block_room.c has found for the last shape. */
struct room_choice {
    struct spin_lock guard;
    uint64_t key;
    struct block_room room;
    bool has_room;
};

struct twin {
    uint32_t number; /* counts up from 1 */
    struct kernel *kernel;
    struct rewritten rewritten;
    void *module, *function;
    int registers, static_shared;
    struct room_choice room;
    atomic_bool is_distrusted; /* see repeats.h */
    _Atomic uint64_t settings_version;
    _Atomic int settings[SETTINGS_COUNT];
};

struct twin_request {
    struct rewrite_request rewrite;
    struct context *context;
    struct kernel *kernel;
    void *original; /* its CUfunction */
    const struct module_code *code;
};

/* Call it as the check starts. */
void twin_start(void);

/* One thread at a time calls these four. The first two need a context without work. The first returns null, or why it
 * could not be made. */
const char *twin_make(const struct twin_request *request, struct twin **made);
void twin_unload_retired(const struct context *context);

/* Unloading waits for all work, so its module stays until the call above, or the context's end. */
void twin_retire_module(const struct twin *twin, const struct context *context);
void twin_end_with(const struct context *context);

/* A failure that can pass. */
extern const char TWIN_NO_MEMORY[];

void twin_free(struct twin *twin);

/* Whether one was ever made. It takes null. Hold the lock. */
bool twin_exists_for(const struct kernel *kernel);

/* Null if it is gone. Hold the lock. */
struct twin *twin_numbered(uint32_t number);

/* The dynamic shared memory that the original may have, once that has been followed. */
static inline uint64_t twin_dynamic_shared_max(const struct twin *twin) { return (uint64_t)twin->settings[0]; }

/* Call the first when the program may have set an attribute of any kernel, and the second before a launch. */
void twin_note_settings(void);
void twin_follow_settings(struct twin *twin, void *original);
