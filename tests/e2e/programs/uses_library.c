/* A program and a library that share the runtime's last error. */
#include <pthread.h>

#include "library.h"
#include "scenario.h"

SCENARIO(leaves_an_error) {
    cudaFree(WILD);  // here: leaves_an_error
    SEE(library_work());
    SEE(library_work());
}

SCENARIO(leaves_an_error_to_a_jump) {
    cudaFree(WILD);
    SEE(library_check());
}

SCENARIO(gets_the_librarys_error) {
    library_probe();
    SEE(cudaPeekAtLastError());  // here: gets_the_librarys_error
}

SCENARIO(clears_its_error) {
    cudaFree(WILD);
    SEE(cudaGetLastError());
    SEE(library_work());
}

SCENARIO(library_clears_its_error) {
    int (*volatile through_a_pointer)(void) = library_probe_and_clear;
    SEE(library_probe_and_clear());
    SEE(through_a_pointer());
    library_fail();
    SEE(library_work());
}

SCENARIO(clears_a_note_through_the_library) {
    cudaDeviceEnablePeerAccess(1, 0);
    SEE(library_check());
}

SCENARIO(leaves_a_note) {
    cudaDeviceEnablePeerAccess(1, 0);
    SEE(library_work());
}

static void *work(void *unused) {
    SEE(library_work());
    return NULL;
}

SCENARIO(leaves_an_error_on_another_thread) {
    pthread_t thread;
    cudaFree(WILD);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}
