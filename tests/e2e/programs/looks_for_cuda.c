/* Has no CUDA, and prints whether dlsym finds any. */
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    void *const handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW)};
    const char *const names[] = {"cuInit", "cudaMalloc", "cuNoSuchThing", "puts"};
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 4; j++) {
            int found = dlsym(handles[i], names[j]) != NULL;
            printf("%s: found %d, error %d\n", names[j], found, dlerror() != NULL);
        }
    }
    return 0;
}
