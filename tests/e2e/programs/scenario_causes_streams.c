/* Mistakes with events, streams, contexts, limits and handles. See scripted.h. */
#include "scripted.h"

static void *event_with(unsigned flags) {
    void *event;
    DRIVER(cuEventCreate)(&event, flags);  // here: event_with
    return event;
}

SCENARIO(event_causes) {
    void *timed = event_with(0), *plain = event_with(2), *unused = event_with(0), *late = event_with(0);
    void *stream = new_non_blocking_stream();
    DRIVER(cuEventRecord)(timed, NULL), DRIVER(cuEventRecord)(plain, NULL), cudaDeviceSynchronize();
    // says no-timing: hEnd keeps no time: the event created at event_with*without CU_EVENT_DISABLE_TIMING
    RETURNS(400, cuEventElapsedTime, RESULT, timed, plain);
    // says not-recorded: hStart has no time yet*cuEventRecord
    RETURNS(400, cuEventElapsedTime, RESULT, unused, timed);
    // says not-recorded: hEnd has no time yet
    RETURNS(400, cuEventElapsedTime, RESULT, timed, unused);
    // says none: failed
    RETURNS(400, cuEventElapsedTime, RESULT, timed, timed);
    // says none: failed
    RETURNS(400, cuEventElapsedTime, RESULT, WILD, WILD);
    LAUNCH(polls_flag, stream), DRIVER(cuEventRecord)(late, stream);
    // says not-ready: had not yet reached hEnd*cuEventSynchronize
    RETURNS(600, cuEventElapsedTime, RESULT, timed, late);
    flag = 1;
    // says null-pointer: pMilliseconds is a null pointer
    RETURNS(400, cuEventElapsedTime, NULL, timed, timed);
    // says bad-flags: Flags is 0x42, and 0x40 is no flag of this call
    RETURNS(1, cuEventCreate, RESULT, 0x42);
    // says bad-flags: pass CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING
    RETURNS(1, cuEventCreate, RESULT, 4);
    // says none: failed
    RETURNS(1, cuEventCreate, RESULT, 7);
    // says missing-flag: lacks the flag CU_EVENT_INTERPROCESS
    RETURNS(400, cuIpcGetEventHandle, RESULT, plain);
    // says wrong-state: the flag External is only for captures
    RETURNS(401, cuEventRecordWithFlags, timed, stream, 1);
}

static void allocates(void) {
    // says wrong-state: made from a host function
    RETURNS(800, cuMemAlloc, RESULT, 8);
}

SCENARIO(stream_causes) {
    void *stream = new_stream(), *graph, *context;
    char *block = allocated(64);
    // says bad-flags: flags is 0xffffffff*the priority after it
    RETURNS(1, cuStreamCreateWithPriority, RESULT, -1, 1);
    // says bad-handle: a default stream, which cannot be destroyed
    RETURNS(400, cuStreamDestroy, NULL);
    // says null-pointer: fn is a null pointer
    RETURNS(1, cuLaunchHostFunc, stream, NULL, NULL);
    // says wrong-state: the stream is not being captured
    RETURNS(401, cuStreamEndCapture, stream, &graph);
    // says bad-value: mode is 7, which is no CUstreamCaptureMode
    RETURNS(1, cuStreamBeginCapture, stream, 7);
    cudaStreamBeginCapture(stream, 2);
    // says wrong-state: already in the capture that began at stream_causes
    RETURNS(401, cuStreamBeginCapture, stream, 2);
    // says graph-memory: can free only what a graph allocates
    RETURNS(1, cuMemFreeAsync, block, stream);
    cudaStreamEndCapture(stream, &graph);
    // says misaligned: which is not a multiple of 8
    RETURNS(1, cuStreamWriteValue64, stream, block + 4, 1, 0);
    // says bad-value: hitRatio is not between 0 and 1
    RETURNS(1, cuStreamSetAttribute, stream, ATTRIBUTE_ACCESS_WINDOW, &(struct access_window){.hit_ratio = 60});
    // says none: failed
    RETURNS(1, cuStreamSetAttribute, stream, ATTRIBUTE_ACCESS_WINDOW, WILD);
    DRIVER(fake_call_back)(allocates);
    // says none: failed
    RETURNS(800, cuMemAlloc, RESULT, 8);

    DRIVER(cuDevicePrimaryCtxRetain)(&context, 0);
    // says no-peer-access: the peer is GPU 0, which is the current device itself
    RETURNS(217, cuCtxEnablePeerAccess, context, 0);
    // says no-such-gpu: there is no GPU 5
    RETURNS(101, cuDeviceCanAccessPeer, RESULT, 0, 5);
    // says bad-flags: more than one way to wait
    RETURNS(1, cuCtxSetFlags, 3);
    // says bad-value: cannot be above 524288*for each thread
    RETURNS(1, cuCtxSetLimit, LIMIT_STACK, 1 << 20);
    // says none: failed
    RETURNS(1, cuCtxSetLimit, LIMIT_HEAP, 1 << 20);
    LAUNCH(harmless, NULL);
    // says likely wrong-state: a kernel that calls malloc or free*before the first launch
    RETURNS(1, cuCtxSetLimit, LIMIT_HEAP, 1 << 20);
    // says bad-handle: the primary context of GPU 0*cuDevicePrimaryCtxRelease
    RETURNS(201, cuCtxDestroy, context);
    any_function *allocate = scripted("cuMemAlloc", 201);
    DRIVER(cuCtxSetCurrent)(NULL);
    // says no-context: this thread has no current context
    allocate(RESULT, 8);
}

SCENARIO(handle_causes) {
    void *event = event_with(0), *outlived = event_with(0), *graph = MAKE(cuGraphCreate, 0);
    void *pool = MAKE(cuMemPoolCreate, &(struct pool_properties){0}), *stream = new_stream();
    RETURNS(0, cuEventDestroy, event);  // here: destroys_event
    // says destroyed-handle: hEvent is the event created at event_with*already destroyed by cuEventDestroy at handle_c
    RETURNS(709, cuEventQuery, event);
    // says bad-handle: hEvent is null, and so no event*cuEventCreate
    RETURNS(400, cuEventSynchronize, NULL);
    // says bad-handle: hEvent must be an event, but is the stream created at
    RETURNS(400, cuEventSynchronize, stream);
    // says bad-handle: must be an executable graph, but is the graph*cuGraphInstantiate
    RETURNS(1, cuGraphUpload, graph, stream);
    // says none: failed
    RETURNS(1, cuMemPoolDestroy, pool);
    // says none: failed
    RETURNS(1, cuMemPoolTrimTo, pool, 0);
    RETURNS(0, cuMemPoolDestroy, pool);
    // says likely destroyed-handle: the pool created at handle_causes
    RETURNS(1, cuMemPoolTrimTo, pool, 0);
    RETURNS(0, cuMemPoolImportFromShareableHandle, &pool, NULL, 1, 0);
    // says none: failed
    RETURNS(1, cuMemPoolTrimTo, pool, 0);
    cudaDeviceReset();
    // says destroyed-handle: destroyed by cudaDeviceReset*get a new event after it
    RETURNS(709, cuEventQuery, outlived);
}

SCENARIO(outlives_the_table_of_handles) {
    void *first = event_with(2), *last = NULL;
    any_function *create = scripted("cuEventCreate", FAKE_MAKES_HANDLE);
    for (int i = 0; i < 100000; i++) create(&last, 2);
    RETURNS(400, cuEventElapsedTime, RESULT, first, first);
    RETURNS(400, cuEventElapsedTime, RESULT, last, last);
}
