/* The fake driver: calls that answer with an error. */
#include "fake_gpu.h"

int cuPointerGetAttribute(void *value, int attribute, const void *pointer) {
    if (fake_state()) return fake_state();
    unsigned type = MEMORY_UNKNOWN;
    cuPointerGetAttributes(1, &(int){POINTER_MEMORY_TYPE}, (void *[]){&type}, pointer);
    return value && type != MEMORY_UNKNOWN ? cuPointerGetAttributes(1, &attribute, &value, pointer) : 1;
}

/* No frame ever comes. */
int cuEGLStreamConsumerAcquireFrame(void *connection, void **resource, void **stream, unsigned timeout) {
    return fake_state() ?: 702;
}
