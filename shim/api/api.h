/* Every CUDA function that returns an error code, and the enums that they take.
 *
 * functions.def has a row FUNCTION(symbol, call, major, since, stack_words, params) for each, sorted by call:
 *   symbol       the exported name
 *   call         the name as people write it, without _v2 or _ptsz
 *   major        the runtime's major version, or 0 for the driver
 *   since        the version from which cuGetProcAddress gives this symbol for the call
 *   stack_words  how many 8-byte words of arguments are passed on the stack
 *   params       `name=type@offset` for each parameter; the offsets are those of struct api_args. After it,
 *                `>offset` leads on into a struct that is passed as the address of a copy
 * The last two are for process/args.h. Where they depend on the processor, BY_CONVENTION lists the values.
 * enums.def has a row ENUM(type, value, constant), and newest.def the version of the newest toolkit that was read.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
#define FUNCTION(symbol, call, major, ...) API_##symbol##_##major,
#include "api/functions.def"
#undef FUNCTION
    API_COUNT
};

enum {
    API_DRIVER = 0, /* in place of a major */
    API_OLDEST_MAJOR = 12,
    API_NEWEST_VERSION =
#include "api/newest.def"
};

enum { API_NEWEST_MAJOR = API_NEWEST_VERSION / 1000 };

struct api_function {
    uint32_t symbol_at, call_at; /* offsets, since pointers would be relocated in every process */
    uint16_t since;
    uint8_t major;
};

extern const struct api_function api_functions[API_COUNT];

const char *api_symbol(const struct api_function *function);
const char *api_call(const struct api_function *function);

/* Whether stream 0 means the calling thread's own stream to this function. */
bool api_is_per_thread(const struct api_function *function);

/* Whether `name` is some function's call name. */
bool api_is_call(const char *name);

/* The function that is exported as `symbol` by the runtime of this major, or by the driver. Null if there is none. */
const struct api_function *api_find_symbol(const char *symbol, int major);

/* Whether the runtime of any major that we know exports `symbol`. */
bool api_is_runtime_symbol(const char *symbol);

/* The driver function that cuGetProcAddress gives for these arguments. Null if there is none. */
const struct api_function *api_find_entry_point(const char *name, int version, bool per_thread);

/* The name of an enum's constant, or null. */
const char *api_constant(const char *type, int value);

#define API_UNKNOWN_CODE "unknown"

/* The name of a code that `function` returned, or API_UNKNOWN_CODE. */
const char *api_code_name(const struct api_function *function, int code);

/* Walks the names of all codes but success, the driver's and the runtime's. Start at 0. Null past the last. */
const char *api_next_error_name(size_t *position);

/* Whether the code reports a fault on the device, after which the context fails every call. */
bool api_code_is_sticky(int code);

/* A kernel that the watchdog ends gives this code, and so does a wait for a frame of an EGL stream that runs out. */
enum { API_CODE_TIMEOUT = 702 };
bool api_waits_for_frame(const char *call);

/* api_code_is_sticky for what this function returned. */
bool api_call_has_faulted(const struct api_function *function, int code);

/* Of the sticky codes, the faults that only a kernel's code can cause. */
bool api_code_is_from_kernel(int code);

/* For a sticky code that need not come from the program's work, where it can come from. Else null. */
const char *api_code_outside_cause(int code);
