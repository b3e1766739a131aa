/* whole_runtime passes: makes calls whose arguments each calling convention places in its own way.
 * whole_runtime reads: prints the first bytes of each function that nm's lines on stdin name. */
#include <stdio.h>
#include <string.h>

struct pitched {
    void *pointer;
    size_t pitch, width, height;
};

struct extent {
    size_t width, height, depth;
};

struct handle {
    char bytes[64];
};

int cudaMemset3DAsync(struct pitched to, int value, struct extent extent, void *stream);
int cudaIpcOpenMemHandle(void **pointer, struct handle handle, unsigned flags);
int cudaMemcpy2DToArrayAsync(void *to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
                             int kind, void *stream);

extern const unsigned char __ehdr_start[];

int main(int argc, char **argv) {
    if (strcmp(argv[1], "passes") == 0) {
        cudaMemset3DAsync((struct pitched){(void *)1, 2, 3, 4}, -5, (struct extent){6, 7, 8}, (void *)9);
        cudaIpcOpenMemHandle((void **)1, (struct handle){"handle"}, 3);
        cudaMemcpy2DToArrayAsync((void *)1, 2, 3, (void *)4, 5, 6, 7, 1, (void *)9);
        return 0;
    }
    size_t at;
    for (char name[128]; scanf("%zx %*c %127s", &at, name) == 2;) {
        const unsigned char *code = __ehdr_start + at;
        printf("%s %02x%02x%02x%02x\n", name, code[0], code[1], code[2], code[3]);
    }
    return 0;
}
