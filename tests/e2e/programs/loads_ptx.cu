// loads_ptx WAY FILE COUNT: loads a kernel `clear(float *)` through the driver, and has COUNT threads run it on 10
// floats.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>

static CUfunction load(const std::string &way, std::string image, CUmodule *module) {
    CUfunction function = nullptr;
    if (way == "library") {
        CUlibrary library;
        cuLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
        cuLibraryGetKernel((CUkernel *)&function, library, "clear");
    } else {
        void *loaded = &image[0];
        CUlinkState state;
        size_t size;
        if (way == "link") {
            cuLinkCreate(0, nullptr, nullptr, &state);
            cuLinkAddData(state, CU_JIT_INPUT_PTX, loaded, image.size() + 1, "clear", 0, nullptr, nullptr);
            cuLinkComplete(state, &loaded, &size);
        }
        cuModuleLoadData(module, loaded);
        cuModuleGetFunction(&function, *module, "clear");
        if (way == "link") cuLinkDestroy(state);
    }
    image.assign(image.size(), '?');  // the driver has its own copy
    return function;
}

int main(int, char **words) {
    std::string way = words[1];
    std::ostringstream image;
    image << std::ifstream(words[2]).rdbuf();
    float *data;
    cudaMalloc(&data, 10 * sizeof *data);
    void *arguments[] = {&data};
    size_t size = sizeof data;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &data, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    for (int load_number = 0; load_number < (way == "reload" ? 2 : 1); load_number++) {
        CUmodule module;
        CUfunction clear = load(way, image.str(), &module);
        for (int i = 0; i < 3; i++) {
            printf("%d ", cuLaunchKernel(clear, 1, 1, 1, std::stoi(words[3]), 1, 1, 0, nullptr,
                                         way == "buffer" ? nullptr : arguments, way == "buffer" ? extra : nullptr));
        }
        if (way == "reload") cuModuleUnload(module);
    }
    printf("%d\n", cudaDeviceSynchronize());
    if (auto compiled = (int (*)())dlsym(RTLD_DEFAULT, "fake_modules_compiled"))
        fprintf(stderr, "%d compiled\n", compiled());
}
