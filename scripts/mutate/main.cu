// `mutants SYMBOL...` runs those mutants in turn, until one leaves the context unusable. It marks their output.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char **argv) {
    setlinebuf(stdout);
    if (cudaFree(nullptr)) return 1;
    for (int i = 1; i < argc; i++) {
        auto run = (int (*)())dlsym(RTLD_DEFAULT, argv[i]);
        if (!run) return 2;
        printf("begin %s\n", argv[i]);
        if (int status = run()) printf("status %d\n", status);
        if (cudaDeviceSynchronize()) return 3;
        puts("end");
    }
}
