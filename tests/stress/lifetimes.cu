// Modules and contexts that come and go.
#include <vector>

#include "stress.h"

// The last module's kernel overruns the array. Its line tells it from the one before.
static void launch_module(const Module &module, float *data, bool overruns) {
    module.launch(data, nullptr, COUNT + overruns);
    if (!overruns) add_to_sum(data);
}

CASE(modules_kept) {
    float *data = new_floats();
    std::vector<Module> modules;
    for (int left = size; left-- > 0;) {
        modules.emplace_back(left);
        launch_module(modules.back(), data, wrong && !left);
    }
    print_memory();
    for (const Module &module : modules) module.unload();
    MUST(cudaFree(data));
}

// The driver gives the same handles out again.
CASE(modules_unloaded) {
    float *data = new_floats();
    for (int left = size; left-- > 0;) {
        Module module(left);
        launch_module(module, data, wrong && !left);
        module.unload();
    }
    print_memory();
    MUST(cudaFree(data));
}

// Another kernel has just been launched when each module goes.
CASE(modules_unloaded_beside_work) {
    float *data = new_floats(), *other = new_floats();
    MUST(cudaDeviceSynchronize());
    cudaStream_t stream = new_stream();
    for (int left = size; left-- > 0;) {
        Module module(left);
        launch_module(module, data, wrong && !left);
        MUST(cudaDeviceSynchronize());
        hold_fake_gpu();
        reverse(other, stream);
        module.unload();
        MUST(cuStreamSynchronize(stream));
    }
    print_memory();
    MUST(cudaFree(data));
    MUST(cudaFree(other));
}

// It leaves its allocations, a module and a graph, and launches that nothing has waited for.
static void leave_work(int wrong) {
    cudaStream_t stream = new_stream();
    float *data = new_floats(stream), **pointer = (float **)new_unwritten();
    MUST(cudaMemcpy(pointer, &data, sizeof data, cudaMemcpyHostToDevice));
    MUST(cudaDeviceSynchronize());
    Module(0).launch(data, stream);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    reverse(data, stream);
    increment_through(pointer, stream);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    MUST(cudaGraphLaunch(executable, stream));
    MUST(cuStreamSynchronize(stream));
    add_to_sum(data);
    MUST(cudaGraphLaunch(executable, stream));
    Mistakes().launch(wrong);
}

// The mistakes are made in the second context and in the last.
static bool is_wrong_in(int turn, int wrong) { return wrong && (turn == 1 || turn == size - 1); }

CASE(resets) {
    for (int turn = 0; turn < size; turn++) {
        leave_work(is_wrong_in(turn, wrong));
        MUST(cudaDeviceReset());
        MUST(cudaFree(nullptr));
    }
    make_mistakes(0);
    print_memory();
}

#ifndef FOR_FAKE_DRIVER
CASE(contexts) {
    for (int turn = 0; turn < size; turn++) {
        CUcontext context;
#if CUDA_VERSION >= 13000
        MUST(cuCtxCreate(&context, nullptr, 0, 0));
#else
        MUST(cuCtxCreate(&context, 0, 0));
#endif
        leave_work(is_wrong_in(turn, wrong));
        MUST(cuCtxDestroy(context));
    }
    make_mistakes(0);
    print_memory();
}
#endif
