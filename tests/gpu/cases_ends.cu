// Ends at once after a launch, in the way that the variant picks.
#include <csignal>

#include "cases.h"

static void end() {
    if (variant == 0) execl("/bin/true", "true", nullptr);
    if (variant == 1) kill(getpid(), SIGTERM);
    if (variant == 2) abort();
    raise(SIGSEGV);
}

CASE(faults_and_ends) {
    load_kernels();
    store<<<1, 1>>>(data, FAR);  // here: faults_and_ends
    end();
}

CASE(launches_and_ends) {
    load_kernels();
    harmless<<<1, 1>>>(data);
    end();
}
