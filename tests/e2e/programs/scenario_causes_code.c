/* Mistakes with graphs, clusters, kernels and modules. See scripted.h. */
#include <stdlib.h>
#include <string.h>

#include "scripted.h"

#define PTX ".version 8.0\n.target sm_90\n.address_size 64\n"
#define NODES(...) ((void *[]){__VA_ARGS__})

static void *new_graph(void) {
    void *graph;
    DRIVER(cuGraphCreate)(&graph, 0);
    return graph;
}

static void *add_kernel(void *graph, void *after) {
    void *node;
    struct kernel_node params = {(void *)&harmless, {{1, 1, 1}, {1, 1, 1}}};
    DRIVER(cuGraphAddKernelNode_v2)(&node, graph, &after, after != NULL, &params);
    return node;
}

SCENARIO(graph_causes) {
    void *graph = new_graph(), *first = add_kernel(graph, NULL), *second = add_kernel(graph, first);
    void *third = add_kernel(graph, second), *foreign = add_kernel(new_graph(), NULL), *executable;
    DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0);
    // says null-pointer: dependencies is a null pointer
    RETURNS(1, cuGraphAddEmptyNode, RESULT, graph, NULL, 1);
    // says bad-dependency: dependencies?1? is a node of the graph created at new_graph*and not of
    RETURNS(1, cuGraphAddEmptyNode, RESULT, graph, NODES(first, foreign), 2);
    // says bad-dependency: dependencies?0? is no node of
    RETURNS(1, cuGraphAddEmptyNode, RESULT, graph, NODES(WILD), 1);
    // says bad-dependency: dependencies?2? lists the kernel node added at add_kernel*a second time
    RETURNS(1, cuGraphAddEmptyNode, RESULT, graph, NODES(first, second, first), 3);
    // says none: failed
    RETURNS(1, cuGraphAddEmptyNode, RESULT, graph, NODES(first, second), 2);
    // says bad-dependency: already depends on from?0?
    RETURNS(1, cuGraphAddDependencies, graph, &first, &second, NULL, 1);
    // says bad-dependency: cannot depend on itself
    RETURNS(1, cuGraphAddDependencies, graph, &first, &first, NULL, 1);
    // says bad-dependency: does not depend on from?0?
    RETURNS(1, cuGraphRemoveDependencies, graph, &second, &first, NULL, 1);
    // says wrong-node: this call is for memset nodes, but it is given the kernel node
    RETURNS(1, cuGraphMemsetNodeGetParams, first, RESULT);
    // says none: failed
    RETURNS(1, cuGraphMemsetNodeGetParams, WILD, RESULT);
    // says wrong-node: the executable graph instantiated at graph_causes*was made from another
    RETURNS(1, cuGraphNodeSetEnabled, executable, foreign, 0);
    // says likely wrong-node: is newer than the executable graph*only the 3 before it
    RETURNS(1, cuGraphNodeSetEnabled, executable, add_kernel(graph, first), 0);
    // says none: failed
    RETURNS(1, cuGraphNodeSetEnabled, executable, third, 0);
    RETURNS(0, cuGraphExecUpdate, executable, new_graph(), NULL);
    // says none: failed
    RETURNS(1, cuGraphNodeSetEnabled, executable, foreign, 0);
    // says bad-flags: exclude each other
    RETURNS(1, cuGraphInstantiateWithFlags, RESULT, graph, 5);
    any_function *add_edges = from_driver("cuGraphAddDependencies");
    add_edges(graph, &first, &third, (size_t)1);
    // says none: failed
    RETURNS(1, cuGraphInstantiateWithFlags, RESULT, graph, 0);
    add_edges(graph, &third, &second, (size_t)1);
    // says bad-dependency: has a cycle
    RETURNS(1, cuGraphInstantiateWithFlags, RESULT, graph, 0);

    graph = new_graph();
    DRIVER(fake_set_node_type)(add_kernel(graph, NULL), NODE_ALLOCATE);
    DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0);
    // says graph-memory: only one executable graph at a time
    RETURNS(801, cuGraphInstantiateWithFlags, RESULT, graph, 0);
    // says graph-memory: has the allocation node*cannot be cloned
    RETURNS(801, cuGraphClone, RESULT, graph);
    // says likely graph-memory: does not free*AUTO_FREE_ON_LAUNCH
    RETURNS(1, cuGraphLaunch, executable, NULL);
}

/* Such a graph can be the body of a conditional node, and go with its parent. */
SCENARIO(captures_into_a_graph) {
    void *stream = new_stream(), *graph = new_graph(), *node = add_kernel(graph, NULL);
    if (given("CAPTURES")) {
        RETURNS(0, cuStreamBeginCaptureToGraph, stream, graph, NULL, NULL, 0, 2);
        RETURNS(0, cuStreamEndCapture, stream, &graph);
    }
    RETURNS(1, cuGraphMemsetNodeGetParams, node, RESULT);
}

/* CUDA makes a graph or a function of its own at the address of one that has gone, if $LENDER says how. */
SCENARIO(lends_a_handle) {
    void *stream = new_stream(), *graph = MAKE(cuGraphCreate, 0);
    void *module = MAKE(cuModuleLoadData, PTX), *function = MAKE(cuModuleGetFunction, module, "idle");
    RETURNS(0, cuGraphDestroy, graph);
    RETURNS(0, cuModuleUnload, module);
    const char *lender = getenv("LENDER") ?: "";
    struct graph_node branch = {NODE_CONDITIONAL, .conditional = {.body_count = 1, .bodies = &graph}};
    if (strcmp(lender, "capture") == 0) cudaStreamBeginCapture(stream, 2);
    if (strcmp(lender, "child") == 0) RETURNS(0, cuGraphChildGraphNodeGetGraph, WILD, &graph);
    if (strcmp(lender, "conditional") == 0) RETURNS(0, cuGraphAddNode, RESULT, new_graph(), NULL, NULL, 0, &branch);
    if (strcmp(lender, "kernel") == 0) RETURNS(0, cuKernelGetFunction, &function, WILD);
    if (strcmp(lender, "function") == 0) RETURNS(0, cuFuncGetModule, &module, WILD);
    RETURNS(1, cuGraphGetNodes, graph, NULL, RESULT);
    RETURNS(400, cuFuncGetAttribute, RESULT, 0, function);
    RETURNS(400, cuModuleGetFunctionCount, RESULT, module);
}

SCENARIO(update_is_refused) {
    void *graph = new_graph();
    RETURNS(910, cuGraphExecUpdate, NULL, graph, &(struct graph_update_result){3, add_kernel(graph, NULL)});
}

static const struct launch_config *in_clusters(uint32_t grid, int cluster) {
    static struct launch_attribute attribute;
    static struct launch_config config;
    attribute = (struct launch_attribute){ATTRIBUTE_CLUSTER, {cluster, 1, 1}};
    config = (struct launch_config){{{grid, 1, 1}, {32, 1, 1}}, NULL, &attribute, 1};
    return &config;
}

SCENARIO(kernel_causes) {
    static const struct fake_kernel of_16 = {"of_16", .refusal = 912, .cluster = 16};
    static const struct fake_kernel opted_in = {"opted_in", .has_large_clusters = 1};
    static const struct fake_kernel takes_two = {"takes_two", .parameter_sizes = {8, 4}, .refusal = 1};
    const struct dim3 grid = {32, 1, 1};
    // says cluster-size: 16 blocks*at most 8*cudaFuncAttributeNonPortableClusterSizeAllowed
    cudaLaunchKernel(&of_16, grid, grid, NULL, 0, NULL);
    // says cluster-size: asks for clusters of 2, but the kernel requires 16
    RETURNS(912, cuLaunchKernelEx, in_clusters(32, 2), &of_16, NULL, NULL);
    // says cluster-size: the grid's x is 6 blocks*the cluster's 4*round it up to 8
    RETURNS(912, cuLaunchKernelEx, in_clusters(6, 4), &harmless, NULL, NULL);
    // says cluster-size: 32 blocks, but this kernel can have at most 16
    RETURNS(912, cuLaunchKernelEx, in_clusters(32, 32), &opted_in, NULL, NULL);
    // says none: failed
    RETURNS(912, cuLaunchKernelEx, in_clusters(32, 16), &opted_in, NULL, NULL);
    // says likely cluster-size: 4 blocks*compiled for fewer
    RETURNS(912, cuLaunchKernelEx, in_clusters(32, 4), &harmless, NULL, NULL);
    // says null-pointer: the kernel has 2 parameters, but the array of arguments is null
    cudaLaunchKernel(&takes_two, grid, grid, NULL, 0, NULL);
    // says bad-value: the carveout is 4096, but it is a percentage
    RETURNS(1, cuFuncSetAttribute, &harmless, KERNEL_CARVEOUT, 4096);
    // says bad-value: NUM_REGS can only be read
    RETURNS(1, cuFuncSetAttribute, &harmless, KERNEL_REGISTERS, 32);
}

SCENARIO(module_causes) {
    void *module;
    const struct fake_kernel *kernel;
    // says bad-file: "no/such.ptx" cannot be read: there is no such file*working directory, which is /
    RETURNS(301, cuModuleLoad, RESULT, "no/such.ptx");
    // says bad-image: a program for the host
    RETURNS(200, cuModuleLoad, RESULT, "/proc/self/exe");
    // says bad-image: the file name "a.ptx"*cuModuleLoad
    RETURNS(200, cuModuleLoadData, RESULT, "a.ptx");
    // says bad-image: CUDA C++ source*NVRTC
    RETURNS(200, cuModuleLoadData, RESULT, "__global__ void idle() {}");
    // says bad-ptx: refuses the PTX: line 4; error   : Unknown symbol 'mistake'
    RETURNS(218, cuModuleLoadData, RESULT, PTX ".entry idle() { bra mistake; }");
    // says none: failed
    RETURNS(218, cuModuleLoadData, RESULT, PTX ".entry idle() { ret; }");
    // says none: failed
    RETURNS(1, cuModuleLoadDataEx, RESULT, PTX ".entry idle() { bra mistake; }", 1, NULL, NULL);
    // says none: failed
    RETURNS(200, cuModuleLoadData, RESULT, "\177A binary format that starts as ELF does, with a long name");
    // says none: failed
    RETURNS(200, cuModuleLoadData, RESULT, WILD);
    DRIVER(cuModuleLoadData)(&module, PTX ".entry _ZN2ns5scaleEPfi() { ret; }\n.entry shift() { ret; }");
    // says name-not-found: has the kernel ns::scale(float?, int), but under its mangled*ask for "_ZN2ns5scaleEPfi"
    RETURNS(500, cuModuleGetFunction, RESULT, module, "scale");
    // says name-not-found: has no kernel "sca"; it has 2: _ZN2ns5scaleEPfi, shift
    RETURNS(500, cuModuleGetFunction, RESULT, module, "sca");
    // says name-not-found: no variable "shift", but a kernel of that name
    RETURNS(500, cuModuleGetGlobal, RESULT, NULL, module, "shift");
    // says none: failed
    RETURNS(500, cuModuleGetFunction, RESULT, WILD, "scale");
    void *library = MAKE(cuLibraryLoadData, PTX ".entry idle() { bra mistake; }", NULL, NULL, 0, NULL, NULL, 0);
    // says likely bad-ptx: the library loaded at module_causes*is compiled only now*Unknown symbol 'mistake'
    RETURNS(218, cuLibraryGetKernel, RESULT, library, "idle");
    DRIVER(cuModuleGetFunction)(&kernel, module, "shift");
    RETURNS(0, cuModuleUnload, module);
    // says likely destroyed-handle: hfunc is a kernel of the module loaded at module_causes*unloaded by cuModuleUnload
    RETURNS(400, cuFuncGetAttribute, RESULT, 0, kernel);
}

#define STORES(array) "{ .reg .u32 %a; mov.u32 %a, " array "; st.shared.u32 [%a+200000], %a; ret; }\n"

/* The kernel that $KERNEL names writes far outside its shared memory, and gets $BYTES of dynamic memory. */
SCENARIO(overruns_shared_memory) {
    static const char code[] = PTX
        ".extern .shared .align 4 .b8 tile[];\n.shared .align 4 .b8 fixed[64];\n"
        ".entry is_dynamic() " STORES("tile") ".entry is_static() " STORES("fixed");
    void *module;
    const struct fake_kernel *kernel;
    DRIVER(cuModuleLoadData)(&module, code);
    DRIVER(cuModuleGetFunction)(&kernel, module, getenv("KERNEL"));
    DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, given("BYTES"), NULL, NULL, NULL);
    cudaDeviceSynchronize();
}
