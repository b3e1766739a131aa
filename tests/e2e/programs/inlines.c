/* A failing call in a function that is inlined twice over, for each kind of debug information. */
int cuMemFree_v2(void *pointer);

static volatile int calls;

static inline __attribute__((always_inline)) void inner(void *pointer) {
    if (__builtin_expect(cuMemFree_v2(pointer) == 0, 0)) calls += 2;  // here: inlined_free
    calls++;
}

static inline __attribute__((always_inline)) void middle(void *pointer) {
    for (int i = 0; i <= calls && i < 1; i++) inner(pointer);
    calls++;
}

int main(int argc, char **argv) {
    middle(argv);
    return 0;
}
