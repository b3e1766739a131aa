/* A program with its own settings for core dumps. SET lists them as ATTRIBUTE=VALUE, and a fault follows. */
#include <stdlib.h>
#include <string.h>

#include "api/dump_abi.h"
#include "driver_only.h"
#include "kernels.h"

static void set_as_given(void) {
    char *rest = strdupa(getenv("SET") ?: "");
    for (char *word; (word = strsep(&rest, " ")) && *word;) {
        int attribute = word[0] - '0';
        int number = (int)strtol(word + 2, NULL, 10);
        size_t size = attribute == DUMP_PATH ? strlen(word + 2) + 1 : attribute == DUMP_GENERATION ? sizeof number : 1;
        SEE(BARE(cuCoredumpSetAttributeGlobal)(attribute, attribute == DUMP_PATH ? (void *)(word + 2) : &number,
                                               &size));
    }
}

static void show_all(void) {
    for (int attribute = 1; attribute < DUMP_ATTRIBUTES; attribute++) {
        char value[DUMP_PATH_BYTES] = "";
        BARE(cuCoredumpGetAttributeGlobal)(attribute, value, &(size_t){sizeof value});
        attribute == DUMP_PATH ? puts(value) : SEE(value[0]);
    }
}

SCENARIO(sets_up_dumps) {
    BARE(cuInit)(0);
    if (given("LATE")) cudaFree(NULL);
    set_as_given();
    if (given("BY_FLAGS")) SEE(BARE(cuDevicePrimaryCtxSetFlags_v2)(0, CONTEXT_DUMPS));
    if (given("BY_CONTEXT")) SEE(DRIVER(cuCoredumpSetAttribute)(DUMP_IS_ON, &(_Bool){1}, &(size_t){1}));
    show_all();
    fprintf(stderr, "generation %d\n", BARE(fake_dump_generation)());
    if (given("HEALTHY")) return;
    LAUNCH(scatter, NULL);  // here: sets_up_dumps
    cudaDeviceSynchronize();
}
