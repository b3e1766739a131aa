/* Holds the values and layouts of the headers in shim/api/ to those of the toolkit. Compiling it as C is the test. */
#include <cuda.h>
#include <driver_types.h>
#include <stddef.h>

#include "api/array_abi.h"
#include "api/copy_abi.h"
#include "api/cuda_abi.h"
#include "api/dump_abi.h"
#include "api/memory_abi.h"

#define SAME_VALUE(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours " is not " #theirs)
#define SAME_SIZE(ours, theirs) _Static_assert(sizeof(ours) == sizeof(theirs), #ours " has not the size of " #theirs)
#define IS_START_OF(ours, theirs) _Static_assert(sizeof(ours) <= sizeof(theirs), #ours " is longer than " #theirs)
#define SIZE_OF(type, field) sizeof(((type *)0)->field)
#define SAME_FIELD(ours, field, theirs, their_field)                         \
    _Static_assert(offsetof(ours, field) == offsetof(theirs, their_field) && \
                       SIZE_OF(ours, field) == SIZE_OF(theirs, their_field), \
                   #field " of " #ours " is not " #their_field " of " #theirs)

/* The runtime and the driver use the same number for the same error. */
#define SAME_CODE(ours, drivers, runtimes)         \
    SAME_VALUE(CODE_##ours, CUDA_ERROR_##drivers); \
    SAME_VALUE(CODE_##ours, cudaError##runtimes)

/* cuda_abi.h */

SAME_VALUE(CODE_SUCCESS, CUDA_SUCCESS);
SAME_CODE(INVALID_VALUE, INVALID_VALUE, InvalidValue);
SAME_CODE(OUT_OF_MEMORY, OUT_OF_MEMORY, MemoryAllocation);
SAME_CODE(NOT_INITIALIZED, NOT_INITIALIZED, InitializationError);
SAME_CODE(SHUTTING_DOWN, DEINITIALIZED, CudartUnloading);
SAME_CODE(STUB_DRIVER, STUB_LIBRARY, StubLibrary);
SAME_CODE(DEVICE_UNAVAILABLE, DEVICE_UNAVAILABLE, DevicesUnavailable);
SAME_CODE(NO_DEVICE, NO_DEVICE, NoDevice);
SAME_CODE(INVALID_DEVICE, INVALID_DEVICE, InvalidDevice);
SAME_CODE(NO_CONTEXT, INVALID_CONTEXT, DeviceUninitialized);
SAME_CODE(NO_KERNEL_IMAGE, NO_BINARY_FOR_GPU, NoKernelImageForDevice);
SAME_CODE(PTX_TOO_NEW, UNSUPPORTED_PTX_VERSION, UnsupportedPtxVersion);
SAME_CODE(SYMBOL_MISSING, SHARED_OBJECT_SYMBOL_NOT_FOUND, SharedObjectSymbolNotFound);
SAME_CODE(INVALID_HANDLE, INVALID_HANDLE, InvalidResourceHandle);
SAME_CODE(NOT_FOUND, NOT_FOUND, SymbolNotFound);
SAME_CODE(NOT_READY, NOT_READY, NotReady);
SAME_CODE(ILLEGAL_ADDRESS, ILLEGAL_ADDRESS, IllegalAddress);
SAME_CODE(OUT_OF_RESOURCES, LAUNCH_OUT_OF_RESOURCES, LaunchOutOfResources);
SAME_CODE(PEER_ALREADY_ENABLED, PEER_ACCESS_ALREADY_ENABLED, PeerAccessAlreadyEnabled);
SAME_CODE(PEER_NOT_ENABLED, PEER_ACCESS_NOT_ENABLED, PeerAccessNotEnabled);
SAME_CODE(CONTEXT_DESTROYED, CONTEXT_IS_DESTROYED, ContextIsDestroyed);
SAME_CODE(ASSERT, ASSERT, Assert);
SAME_CODE(NOT_REGISTERED, HOST_MEMORY_NOT_REGISTERED, HostMemoryNotRegistered);
SAME_CODE(STACK, HARDWARE_STACK_ERROR, HardwareStackError);
SAME_CODE(ILLEGAL_INSTRUCTION, ILLEGAL_INSTRUCTION, IllegalInstruction);
SAME_CODE(WRONG_ADDRESS_SPACE, INVALID_ADDRESS_SPACE, InvalidAddressSpace);
SAME_CODE(COOPERATIVE_TOO_LARGE, COOPERATIVE_LAUNCH_TOO_LARGE, CooperativeLaunchTooLarge);
SAME_CODE(NOT_PERMITTED, NOT_PERMITTED, NotPermitted);
SAME_CODE(NOT_SUPPORTED, NOT_SUPPORTED, NotSupported);
SAME_CODE(DRIVER_MISMATCH, SYSTEM_DRIVER_MISMATCH, SystemDriverMismatch);
SAME_CODE(NO_FORWARD_COMPATIBILITY, COMPAT_NOT_SUPPORTED_ON_DEVICE, CompatNotSupportedOnDevice);
SAME_CODE(INVALID_IMAGE, INVALID_IMAGE, InvalidKernelImage);
SAME_CODE(MAP_FAILED, MAP_FAILED, MapBufferObjectFailed);
SAME_CODE(UNSUPPORTED_LIMIT, UNSUPPORTED_LIMIT, UnsupportedLimit);
SAME_CODE(NO_PEER_ACCESS, PEER_ACCESS_UNSUPPORTED, PeerAccessUnsupported);
SAME_CODE(INVALID_PTX, INVALID_PTX, InvalidPtx);
SAME_CODE(INVALID_SOURCE, INVALID_SOURCE, InvalidSource);
SAME_CODE(FILE_NOT_FOUND, FILE_NOT_FOUND, FileNotFound);
SAME_CODE(OPERATING_SYSTEM, OPERATING_SYSTEM, OperatingSystem);
SAME_CODE(ILLEGAL_STATE, ILLEGAL_STATE, IllegalState);
SAME_CODE(ALREADY_REGISTERED, HOST_MEMORY_ALREADY_REGISTERED, HostMemoryAlreadyRegistered);
SAME_CODE(INVALID_CLUSTER, INVALID_CLUSTER_SIZE, InvalidClusterSize);
SAME_CODE(UNKNOWN, UNKNOWN, Unknown);
SAME_VALUE(CODE_INVALID_CHANNELS, cudaErrorInvalidChannelDescriptor);
SAME_VALUE(CODE_INVALID_FILTER, cudaErrorInvalidFilterSetting);
SAME_VALUE(CODE_INVALID_NORM, cudaErrorInvalidNormSetting);
SAME_VALUE(CODE_INVALID_FUNCTION, cudaErrorInvalidDeviceFunction);
SAME_VALUE(DEVICE_SHARES_MANAGED, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
SAME_VALUE(DEVICE_PERSISTING_MAX, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE);
SAME_VALUE(DEVICE_WINDOW_MAX, CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE);
SAME_VALUE(KERNEL_NEEDS_CLUSTER, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
SAME_VALUE(ATTRIBUTE_ACCESS_WINDOW, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW);
SAME_VALUE(ATTRIBUTE_CLUSTER, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
SAME_VALUE(NODE_EMPTY, CU_GRAPH_NODE_TYPE_EMPTY);
SAME_VALUE(INSTANTIATE_AUTO_FREE, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
SAME_VALUE(JIT_ERROR_LOG, CU_JIT_ERROR_LOG_BUFFER);
SAME_VALUE(JIT_ERROR_LOG_SIZE, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
SAME_VALUE(LINK_INPUT_PTX, CU_JIT_INPUT_PTX);
SAME_VALUE(LIMIT_STACK, CU_LIMIT_STACK_SIZE);
SAME_VALUE(LIMIT_PRINTF, CU_LIMIT_PRINTF_FIFO_SIZE);
SAME_VALUE(LIMIT_HEAP, CU_LIMIT_MALLOC_HEAP_SIZE);
SAME_VALUE(LIMIT_SYNC_DEPTH, CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH);
SAME_VALUE(LIMIT_L2_FETCH, CU_LIMIT_MAX_L2_FETCH_GRANULARITY);
SAME_VALUE(LIMIT_PERSISTING, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
SAME_VALUE(ACCESS_PERSISTING, CU_ACCESS_PROPERTY_PERSISTING);
SAME_FIELD(struct access_window, size, CUaccessPolicyWindow, num_bytes);
SAME_FIELD(struct access_window, hit_ratio, CUaccessPolicyWindow, hitRatio);
SAME_FIELD(struct access_window, on_miss, CUaccessPolicyWindow, missProp);
SAME_CODE(CAPTURE_UNSUPPORTED, STREAM_CAPTURE_UNSUPPORTED, StreamCaptureUnsupported);
SAME_CODE(CAPTURE_INVALIDATED, STREAM_CAPTURE_INVALIDATED, StreamCaptureInvalidated);
SAME_CODE(CAPTURE_MERGE, STREAM_CAPTURE_MERGE, StreamCaptureMerge);
SAME_CODE(CAPTURE_UNMATCHED, STREAM_CAPTURE_UNMATCHED, StreamCaptureUnmatched);
SAME_CODE(CAPTURE_UNJOINED, STREAM_CAPTURE_UNJOINED, StreamCaptureUnjoined);
SAME_CODE(CAPTURE_ISOLATION, STREAM_CAPTURE_ISOLATION, StreamCaptureIsolation);
SAME_CODE(LEGACY_STREAM_IN_CAPTURE, STREAM_CAPTURE_IMPLICIT, StreamCaptureImplicit);
SAME_CODE(CAPTURED_EVENT, CAPTURED_EVENT, CapturedEvent);
SAME_CODE(CAPTURE_WRONG_THREAD, STREAM_CAPTURE_WRONG_THREAD, StreamCaptureWrongThread);
SAME_CODE(GRAPH_UPDATE_REFUSED, GRAPH_EXEC_UPDATE_FAILURE, GraphExecUpdateFailure);
SAME_VALUE(CODE_INVALID_CONFIGURATION, cudaErrorInvalidConfiguration);
SAME_VALUE(CODE_INVALID_PITCH, cudaErrorInvalidPitchValue);
SAME_VALUE(CODE_INVALID_SYMBOL, cudaErrorInvalidSymbol);
SAME_VALUE(CODE_INVALID_DIRECTION, cudaErrorInvalidMemcpyDirection);
SAME_VALUE(CODE_NO_DRIVER, cudaErrorInsufficientDriver);
SAME_VALUE(CODE_CALL_TOO_NEW, cudaErrorCallRequiresNewerDriver);
_Static_assert((int)CODE_LIMIT > (int)CUDA_ERROR_UNKNOWN, "CODE_LIMIT is not above every code");

SAME_VALUE(CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_GLOBAL);
SAME_VALUE(CAPTURE_MODE_THREAD_LOCAL, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
SAME_VALUE(CAPTURE_MODE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME_VALUE(PROC_ADDRESS_PER_THREAD, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
SAME_VALUE(STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING);
#ifndef __clang__ /* It takes no pointer for a constant. */
SAME_VALUE(STREAM_LEGACY, CU_STREAM_LEGACY);
SAME_VALUE(STREAM_PER_THREAD, CU_STREAM_PER_THREAD);
#endif
SAME_VALUE(EVENT_WITHOUT_TIMING, CU_EVENT_DISABLE_TIMING);
SAME_VALUE(MEMORY_HOST, CU_MEMORYTYPE_HOST);
SAME_VALUE(MEMORY_DEVICE, CU_MEMORYTYPE_DEVICE);
SAME_VALUE(MEMORY_ARRAY, CU_MEMORYTYPE_ARRAY);
SAME_VALUE(MEMORY_UNIFIED, CU_MEMORYTYPE_UNIFIED);
SAME_VALUE(REGISTER_PORTABLE, CU_MEMHOSTREGISTER_PORTABLE);
SAME_VALUE(REGISTER_MAPPED, CU_MEMHOSTREGISTER_DEVICEMAP);
SAME_VALUE(INSTANTIATE_FOR_DEVICE_LAUNCH, CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
SAME_VALUE(MEMORY_OPERATION_WAIT_32, CU_STREAM_MEM_OP_WAIT_VALUE_32);
SAME_VALUE(MEMORY_OPERATION_WRITE_32, CU_STREAM_MEM_OP_WRITE_VALUE_32);
SAME_VALUE(MEMORY_OPERATION_WAIT_64, CU_STREAM_MEM_OP_WAIT_VALUE_64);
SAME_VALUE(MEMORY_OPERATION_WRITE_64, CU_STREAM_MEM_OP_WRITE_VALUE_64);

SAME_VALUE(POINTER_CONTEXT, CU_POINTER_ATTRIBUTE_CONTEXT);
SAME_VALUE(POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME_VALUE(POINTER_ON_HOST, CU_POINTER_ATTRIBUTE_HOST_POINTER);
SAME_VALUE(POINTER_IS_MANAGED, CU_POINTER_ATTRIBUTE_IS_MANAGED);
SAME_VALUE(POINTER_DEVICE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME_VALUE(POINTER_RANGE_START, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
SAME_VALUE(POINTER_RANGE_SIZE, CU_POINTER_ATTRIBUTE_RANGE_SIZE);
SAME_VALUE(POINTER_HANDLE_TYPES, CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES);
SAME_VALUE(POINTER_POOL, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE);

SAME_VALUE(DEVICE_THREADS_MAX, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME_VALUE(DEVICE_BLOCK_X_MAX, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
SAME_VALUE(DEVICE_BLOCK_X_MAX + 1, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y);
SAME_VALUE(DEVICE_BLOCK_X_MAX + 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
SAME_VALUE(DEVICE_GRID_X_MAX, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
SAME_VALUE(DEVICE_GRID_X_MAX + 1, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
SAME_VALUE(DEVICE_GRID_X_MAX + 2, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
SAME_VALUE(DEVICE_REGISTERS_MAX, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
SAME_VALUE(DEVICE_TEXTURE_ALIGNMENT, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
SAME_VALUE(DEVICE_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME_VALUE(DEVICE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME_VALUE(DEVICE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME_VALUE(DEVICE_REACHES_HOST, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
SAME_VALUE(DEVICE_SHARED_MAX, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);

SAME_VALUE(KERNEL_THREADS_MAX, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME_VALUE(KERNEL_STATIC_SHARED, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
SAME_VALUE(KERNEL_LOCAL, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
SAME_VALUE(KERNEL_REGISTERS, CU_FUNC_ATTRIBUTE_NUM_REGS);
SAME_VALUE(JIT_OPTIMIZATION, CU_JIT_OPTIMIZATION_LEVEL);
SAME_VALUE(JIT_CACHE_MODE, CU_JIT_CACHE_MODE);
SAME_VALUE(JIT_CACHE_BYPASS, CU_JIT_CACHE_OPTION_CG);
SAME_VALUE(LINK_INPUT_OBJECT, CU_JIT_INPUT_OBJECT);
SAME_VALUE(KERNEL_PTX_TARGET, CU_FUNC_ATTRIBUTE_PTX_VERSION);
SAME_VALUE(KERNEL_BINARY_TARGET, CU_FUNC_ATTRIBUTE_BINARY_VERSION);
SAME_VALUE(KERNEL_CARVEOUT, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
SAME_VALUE(KERNEL_CLUSTER_X, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
SAME_VALUE(KERNEL_CLUSTER_Y, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
SAME_VALUE(KERNEL_CLUSTER_Z, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
SAME_VALUE(KERNEL_LARGE_CLUSTERS, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
SAME_VALUE(KERNEL_CLUSTER_POLICY, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
SAME_VALUE(KERNEL_DYNAMIC_SHARED_MAX, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);

SAME_VALUE(EXTRA_END, CU_LAUNCH_PARAM_END_AS_INT);
SAME_VALUE(EXTRA_BUFFER, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
SAME_VALUE(EXTRA_BUFFER_SIZE, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
SAME_VALUE(ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
SAME_VALUE(ATTRIBUTE_OVERLAP, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
SAME_VALUE(ATTRIBUTE_PROGRAMMATIC_EVENT, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT);

SAME_VALUE(NODE_KERNEL, CU_GRAPH_NODE_TYPE_KERNEL);
SAME_VALUE(NODE_COPY, CU_GRAPH_NODE_TYPE_MEMCPY);
SAME_VALUE(NODE_MEMSET, CU_GRAPH_NODE_TYPE_MEMSET);
SAME_VALUE(NODE_CHILD_GRAPH, CU_GRAPH_NODE_TYPE_GRAPH);
SAME_VALUE(NODE_EVENT_RECORD, CU_GRAPH_NODE_TYPE_EVENT_RECORD);
SAME_VALUE(NODE_EVENT_WAIT, CU_GRAPH_NODE_TYPE_WAIT_EVENT);
SAME_VALUE(NODE_HOST, CU_GRAPH_NODE_TYPE_HOST);
SAME_VALUE(NODE_SEMAPHORE_SIGNAL, CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL);
SAME_VALUE(NODE_SEMAPHORE_WAIT, CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT);
SAME_VALUE(EVENT_BETWEEN_PROCESSES, CU_EVENT_INTERPROCESS);
SAME_VALUE(REGISTER_IO, CU_MEMHOSTREGISTER_IOMEMORY);
SAME_VALUE(REGISTER_READ_ONLY, CU_MEMHOSTREGISTER_READ_ONLY);
SAME_VALUE(POINTER_SYNC_MEMOPS, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
SAME_VALUE(CONTEXT_SYNC_MEMOPS, CU_CTX_SYNC_MEMOPS);
SAME_VALUE(NODE_ALLOCATE, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
SAME_VALUE(NODE_FREE, CU_GRAPH_NODE_TYPE_MEM_FREE);
SAME_VALUE(NODE_MEMORY_OPERATION, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);

#define SAME_SHAPE(ours, theirs)                         \
    SAME_FIELD(ours, shape.grid[0], theirs, gridDimX);   \
    SAME_FIELD(ours, shape.grid[1], theirs, gridDimY);   \
    SAME_FIELD(ours, shape.grid[2], theirs, gridDimZ);   \
    SAME_FIELD(ours, shape.block[0], theirs, blockDimX); \
    SAME_FIELD(ours, shape.block[1], theirs, blockDimY); \
    SAME_FIELD(ours, shape.block[2], theirs, blockDimZ); \
    SAME_FIELD(ours, shape.shared_bytes, theirs, sharedMemBytes)

SAME_SIZE(struct launch_attribute, CUlaunchAttribute);
SAME_FIELD(struct launch_attribute, id, CUlaunchAttribute, id);
SAME_FIELD(struct launch_attribute, value, CUlaunchAttribute, value);

SAME_SIZE(struct launch_config, CUlaunchConfig);
SAME_FIELD(struct launch_config, stream, CUlaunchConfig, hStream);
SAME_FIELD(struct launch_config, attributes, CUlaunchConfig, attrs);
SAME_FIELD(struct launch_config, attribute_count, CUlaunchConfig, numAttrs);
SAME_SHAPE(struct launch_config, CUlaunchConfig);

SAME_SIZE(struct device_launch, CUDA_LAUNCH_PARAMS);
SAME_FIELD(struct device_launch, function, CUDA_LAUNCH_PARAMS, function);
SAME_FIELD(struct device_launch, stream, CUDA_LAUNCH_PARAMS, hStream);
SAME_FIELD(struct device_launch, arguments, CUDA_LAUNCH_PARAMS, kernelParams);
SAME_SHAPE(struct device_launch, CUDA_LAUNCH_PARAMS);

SAME_SIZE(struct kernel_node, CUDA_KERNEL_NODE_PARAMS_v2);
SAME_FIELD(struct kernel_node, function, CUDA_KERNEL_NODE_PARAMS_v2, func);
SAME_FIELD(struct kernel_node, arguments, CUDA_KERNEL_NODE_PARAMS_v2, kernelParams);
SAME_FIELD(struct kernel_node, extra, CUDA_KERNEL_NODE_PARAMS_v2, extra);
SAME_FIELD(struct kernel_node, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern);
SAME_FIELD(struct kernel_node, context, CUDA_KERNEL_NODE_PARAMS_v2, ctx);
SAME_SHAPE(struct kernel_node, CUDA_KERNEL_NODE_PARAMS_v2);

SAME_SIZE(struct graph_update_result, CUgraphExecUpdateResultInfo);
SAME_FIELD(struct graph_update_result, result, CUgraphExecUpdateResultInfo, result);
SAME_FIELD(struct graph_update_result, node, CUgraphExecUpdateResultInfo, errorNode);
SAME_FIELD(struct graph_update_result, from_node, CUgraphExecUpdateResultInfo, errorFromNode);

SAME_SIZE(struct memory_operation, CUstreamBatchMemOpParams);
SAME_FIELD(struct memory_operation, type, CUstreamBatchMemOpParams, writeValue.operation);
SAME_FIELD(struct memory_operation, address, CUstreamBatchMemOpParams, writeValue.address);
SAME_FIELD(struct memory_operation, value, CUstreamBatchMemOpParams, writeValue.value64);

SAME_SIZE(struct memory_operation_node, CUDA_BATCH_MEM_OP_NODE_PARAMS);
SAME_FIELD(struct memory_operation_node, context, CUDA_BATCH_MEM_OP_NODE_PARAMS, ctx);
SAME_FIELD(struct memory_operation_node, count, CUDA_BATCH_MEM_OP_NODE_PARAMS, count);
SAME_FIELD(struct memory_operation_node, operations, CUDA_BATCH_MEM_OP_NODE_PARAMS, paramArray);
SAME_FIELD(struct memory_operation_node, flags, CUDA_BATCH_MEM_OP_NODE_PARAMS, flags);

/* copy_abi.h */

SAME_VALUE(COPY_HOST_TO_HOST, cudaMemcpyHostToHost);
SAME_VALUE(COPY_HOST_TO_DEVICE, cudaMemcpyHostToDevice);
SAME_VALUE(COPY_DEVICE_TO_HOST, cudaMemcpyDeviceToHost);
SAME_VALUE(COPY_DEVICE_TO_DEVICE, cudaMemcpyDeviceToDevice);
SAME_VALUE(COPY_DEFAULT, cudaMemcpyDefault);

#define SAME_DRIVER_SIDE(ours, theirs, side)               \
    SAME_FIELD(ours, side.x, theirs, side##XInBytes);      \
    SAME_FIELD(ours, side.y, theirs, side##Y);             \
    SAME_FIELD(ours, side.type, theirs, side##MemoryType); \
    SAME_FIELD(ours, side.host, theirs, side##Host);       \
    SAME_FIELD(ours, side.device, theirs, side##Device);   \
    SAME_FIELD(ours, side.array, theirs, side##Array);     \
    SAME_FIELD(ours, side.pitch, theirs, side##Pitch)

#define SAME_DRIVER_SIDE_3D(theirs, side)                             \
    SAME_DRIVER_SIDE(struct driver_copy_3d, theirs, side);            \
    SAME_FIELD(struct driver_copy_3d, side.z, theirs, side##Z);       \
    SAME_FIELD(struct driver_copy_3d, side.level, theirs, side##LOD); \
    SAME_FIELD(struct driver_copy_3d, side.height, theirs, side##Height)

#define SAME_RUNTIME_SIDE(ours, theirs, side)              \
    SAME_FIELD(ours, side.array, theirs, side##Array);     \
    SAME_FIELD(ours, side.x, theirs, side##Pos.x);         \
    SAME_FIELD(ours, side.y, theirs, side##Pos.y);         \
    SAME_FIELD(ours, side.z, theirs, side##Pos.z);         \
    SAME_FIELD(ours, side.pointer, theirs, side##Ptr.ptr); \
    SAME_FIELD(ours, side.pitch, theirs, side##Ptr.pitch); \
    SAME_FIELD(ours, side.width, theirs, side##Ptr.xsize); \
    SAME_FIELD(ours, side.height, theirs, side##Ptr.ysize)

SAME_SIZE(struct driver_copy_2d, CUDA_MEMCPY2D);
SAME_FIELD(struct driver_copy_2d, width, CUDA_MEMCPY2D, WidthInBytes);
SAME_FIELD(struct driver_copy_2d, height, CUDA_MEMCPY2D, Height);
SAME_DRIVER_SIDE(struct driver_copy_2d, CUDA_MEMCPY2D, src);
SAME_DRIVER_SIDE(struct driver_copy_2d, CUDA_MEMCPY2D, dst);

SAME_SIZE(struct driver_copy_3d, CUDA_MEMCPY3D);
SAME_FIELD(struct driver_copy_3d, extent.width, CUDA_MEMCPY3D, WidthInBytes);
SAME_FIELD(struct driver_copy_3d, extent.height, CUDA_MEMCPY3D, Height);
SAME_FIELD(struct driver_copy_3d, extent.depth, CUDA_MEMCPY3D, Depth);
SAME_DRIVER_SIDE_3D(CUDA_MEMCPY3D, src);
SAME_DRIVER_SIDE_3D(CUDA_MEMCPY3D, dst);

SAME_SIZE(struct driver_copy_3d, CUDA_MEMCPY3D_PEER);
SAME_FIELD(struct driver_copy_3d, extent.width, CUDA_MEMCPY3D_PEER, WidthInBytes);
SAME_FIELD(struct driver_copy_3d, extent.height, CUDA_MEMCPY3D_PEER, Height);
SAME_FIELD(struct driver_copy_3d, extent.depth, CUDA_MEMCPY3D_PEER, Depth);
SAME_FIELD(struct driver_copy_3d, src.context, CUDA_MEMCPY3D_PEER, srcContext);
SAME_FIELD(struct driver_copy_3d, dst.context, CUDA_MEMCPY3D_PEER, dstContext);
SAME_DRIVER_SIDE_3D(CUDA_MEMCPY3D_PEER, src);
SAME_DRIVER_SIDE_3D(CUDA_MEMCPY3D_PEER, dst);

SAME_SIZE(struct copy_extent, struct cudaExtent);
SAME_FIELD(struct copy_extent, width, struct cudaExtent, width);
SAME_FIELD(struct copy_extent, height, struct cudaExtent, height);
SAME_FIELD(struct copy_extent, depth, struct cudaExtent, depth);

SAME_SIZE(struct runtime_copy_3d, struct cudaMemcpy3DParms);
SAME_FIELD(struct runtime_copy_3d, extent, struct cudaMemcpy3DParms, extent);
SAME_FIELD(struct runtime_copy_3d, kind, struct cudaMemcpy3DParms, kind);
SAME_RUNTIME_SIDE(struct runtime_copy_3d, struct cudaMemcpy3DParms, src);
SAME_RUNTIME_SIDE(struct runtime_copy_3d, struct cudaMemcpy3DParms, dst);

SAME_SIZE(struct runtime_peer_copy_3d, struct cudaMemcpy3DPeerParms);
SAME_FIELD(struct runtime_peer_copy_3d, src_device, struct cudaMemcpy3DPeerParms, srcDevice);
SAME_FIELD(struct runtime_peer_copy_3d, dst_device, struct cudaMemcpy3DPeerParms, dstDevice);
SAME_FIELD(struct runtime_peer_copy_3d, extent, struct cudaMemcpy3DPeerParms, extent);
SAME_RUNTIME_SIDE(struct runtime_peer_copy_3d, struct cudaMemcpy3DPeerParms, src);
SAME_RUNTIME_SIDE(struct runtime_peer_copy_3d, struct cudaMemcpy3DPeerParms, dst);

#define SAME_MEMSET_NODE(theirs)                                    \
    IS_START_OF(struct set_node, theirs);                           \
    SAME_FIELD(struct set_node, dst, theirs, dst);                  \
    SAME_FIELD(struct set_node, pitch, theirs, pitch);              \
    SAME_FIELD(struct set_node, value, theirs, value);              \
    SAME_FIELD(struct set_node, element_size, theirs, elementSize); \
    SAME_FIELD(struct set_node, width, theirs, width);              \
    SAME_FIELD(struct set_node, height, theirs, height)

SAME_MEMSET_NODE(CUDA_MEMSET_NODE_PARAMS);
SAME_MEMSET_NODE(struct cudaMemsetParams);

/* array_abi.h */

SAME_VALUE(ARRAY_LAYERED, CUDA_ARRAY3D_LAYERED);
SAME_VALUE(ARRAY_FOR_SURFACES, CUDA_ARRAY3D_SURFACE_LDST);
SAME_VALUE(ARRAY_CUBEMAP, CUDA_ARRAY3D_CUBEMAP);
SAME_VALUE(ARRAY_GATHER, CUDA_ARRAY3D_TEXTURE_GATHER);
SAME_VALUE(FORMAT_U8, CU_AD_FORMAT_UNSIGNED_INT8);
SAME_VALUE(FORMAT_U32, CU_AD_FORMAT_UNSIGNED_INT32);
SAME_VALUE(FORMAT_S8, CU_AD_FORMAT_SIGNED_INT8);
SAME_VALUE(FORMAT_S32, CU_AD_FORMAT_SIGNED_INT32);
SAME_VALUE(FORMAT_HALF, CU_AD_FORMAT_HALF);
SAME_VALUE(FORMAT_FLOAT, CU_AD_FORMAT_FLOAT);
SAME_VALUE(CHANNEL_FLOAT, cudaChannelFormatKindFloat);
SAME_VALUE(CHANNEL_NONE, cudaChannelFormatKindNone);
SAME_VALUE(RESOURCE_ARRAY, CU_RESOURCE_TYPE_ARRAY);
SAME_VALUE(RESOURCE_MIPMAP, CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
SAME_VALUE(DEVICE_ARRAY_1D_MAX, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH);
SAME_VALUE(DEVICE_ARRAY_2D_MAX + 1, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT);
SAME_VALUE(DEVICE_ARRAY_3D_MAX + 2, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH);
SAME_VALUE(DEVICE_LAYERED_2D_MAX + 2, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS);
SAME_VALUE(DEVICE_LAYERED_1D_MAX + 1, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS);
SAME_VALUE(DEVICE_ARRAY_3D_OTHER_MAX + 2, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE);
SAME_VALUE(DEVICE_PITCH_ALIGNMENT, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
SAME_VALUE(DEVICE_CUBEMAP_MAX, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH);
SAME_VALUE(DEVICE_LINEAR_1D_MAX, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
SAME_VALUE(DEVICE_LINEAR_2D_MAX + 1, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT);
SAME_FIELD(struct channel_format, bits[3], struct cudaChannelFormatDesc, w);
SAME_FIELD(struct channel_format, kind, struct cudaChannelFormatDesc, f);
SAME_FIELD(struct flat_array, height, CUDA_ARRAY_DESCRIPTOR, Height);
SAME_FIELD(struct flat_array, format, CUDA_ARRAY_DESCRIPTOR, Format);
SAME_FIELD(struct flat_array, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels);
SAME_SIZE(struct array_shape, CUDA_ARRAY3D_DESCRIPTOR);
SAME_FIELD(struct array_shape, extent[2], CUDA_ARRAY3D_DESCRIPTOR, Depth);
SAME_FIELD(struct array_shape, format, CUDA_ARRAY3D_DESCRIPTOR, Format);
SAME_FIELD(struct array_shape, channels, CUDA_ARRAY3D_DESCRIPTOR, NumChannels);
SAME_FIELD(struct array_shape, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags);
SAME_FIELD(struct driver_resource, address, CUDA_RESOURCE_DESC, res.pitch2D.devPtr);
SAME_FIELD(struct driver_resource, format, CUDA_RESOURCE_DESC, res.pitch2D.format);
SAME_FIELD(struct driver_resource, channels, CUDA_RESOURCE_DESC, res.pitch2D.numChannels);
SAME_FIELD(struct driver_resource, width, CUDA_RESOURCE_DESC, res.linear.sizeInBytes);
SAME_FIELD(struct driver_resource, height, CUDA_RESOURCE_DESC, res.pitch2D.height);
SAME_FIELD(struct driver_resource, pitch, CUDA_RESOURCE_DESC, res.pitch2D.pitchInBytes);
SAME_FIELD(struct runtime_resource, address, struct cudaResourceDesc, res.pitch2D.devPtr);
SAME_FIELD(struct runtime_resource, format, struct cudaResourceDesc, res.pitch2D.desc);
SAME_FIELD(struct runtime_resource, width, struct cudaResourceDesc, res.linear.sizeInBytes);
SAME_FIELD(struct runtime_resource, height, struct cudaResourceDesc, res.pitch2D.height);
SAME_FIELD(struct runtime_resource, pitch, struct cudaResourceDesc, res.pitch2D.pitchInBytes);

/* memory_abi.h */

SAME_VALUE(LOCATION_NONE, CU_MEM_LOCATION_TYPE_INVALID);
SAME_VALUE(SHARE_BY_DESCRIPTOR, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
SAME_VALUE(SHARE_ON_WINDOWS, CU_MEM_HANDLE_TYPE_WIN32 | CU_MEM_HANDLE_TYPE_WIN32_KMT);
SAME_VALUE(ATTACH_GLOBAL, CU_MEM_ATTACH_GLOBAL);
SAME_VALUE(ATTACH_HOST, CU_MEM_ATTACH_HOST);
SAME_VALUE(ATTACH_SINGLE, CU_MEM_ATTACH_SINGLE);
SAME_FIELD(struct memory_location, id, CUmemLocation, id);

SAME_VALUE(PHYSICAL_PINNED, CU_MEM_ALLOCATION_TYPE_PINNED);
SAME_VALUE(LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
SAME_VALUE(ACCESS_NONE, CU_MEM_ACCESS_FLAGS_PROT_NONE);
SAME_VALUE(ACCESS_READ_WRITE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
SAME_VALUE(DEVICE_MAPS_FOR_RDMA, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
SAME_VALUE(POINTER_SYNCS_COPIES, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
SAME_VALUE(POINTER_IS_FOR_RDMA, CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE);
SAME_VALUE(POOL_BYTES_IN_USE, CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
SAME_VALUE(RESOURCE_LINEAR, CU_RESOURCE_TYPE_LINEAR);
SAME_VALUE(RESOURCE_LINEAR, cudaResourceTypeLinear);
SAME_VALUE(RESOURCE_PITCHED, CU_RESOURCE_TYPE_PITCH2D);
SAME_VALUE(RESOURCE_PITCHED, cudaResourceTypePitch2D);

SAME_SIZE(struct physical_memory, CUmemAllocationProp);
SAME_FIELD(struct physical_memory, type, CUmemAllocationProp, type);
SAME_FIELD(struct physical_memory, handle_types, CUmemAllocationProp, requestedHandleTypes);
SAME_FIELD(struct physical_memory, location_type, CUmemAllocationProp, location.type);
SAME_FIELD(struct physical_memory, gpu, CUmemAllocationProp, location.id);
SAME_FIELD(struct physical_memory, windows_only, CUmemAllocationProp, win32HandleMetaData);
SAME_FIELD(struct physical_memory, compression, CUmemAllocationProp, allocFlags.compressionType);
SAME_FIELD(struct physical_memory, is_for_rdma, CUmemAllocationProp, allocFlags.gpuDirectRDMACapable);

SAME_SIZE(struct memory_access, CUmemAccessDesc);
SAME_FIELD(struct memory_access, location_type, CUmemAccessDesc, location.type);
SAME_FIELD(struct memory_access, gpu, CUmemAccessDesc, location.id);
SAME_FIELD(struct memory_access, flags, CUmemAccessDesc, flags);

SAME_SIZE(struct ipc_memory, CUipcMemHandle);

IS_START_OF(struct pool_properties, CUmemPoolProps);
SAME_FIELD(struct pool_properties, type, CUmemPoolProps, allocType);
SAME_FIELD(struct pool_properties, handle_types, CUmemPoolProps, handleTypes);
SAME_FIELD(struct pool_properties, location_type, CUmemPoolProps, location.type);
SAME_FIELD(struct pool_properties, gpu, CUmemPoolProps, location.id);
SAME_FIELD(struct pool_properties, windows_only, CUmemPoolProps, win32SecurityAttributes);

IS_START_OF(struct texture_resource, CUDA_RESOURCE_DESC);
SAME_FIELD(struct texture_resource, type, CUDA_RESOURCE_DESC, resType);
SAME_FIELD(struct texture_resource, address, CUDA_RESOURCE_DESC, res.linear.devPtr);
SAME_FIELD(struct texture_resource, address, CUDA_RESOURCE_DESC, res.pitch2D.devPtr);

IS_START_OF(struct texture_resource, struct cudaResourceDesc);
SAME_FIELD(struct texture_resource, type, struct cudaResourceDesc, resType);
SAME_FIELD(struct texture_resource, address, struct cudaResourceDesc, res.linear.devPtr);
SAME_FIELD(struct texture_resource, address, struct cudaResourceDesc, res.pitch2D.devPtr);

/* What came after CUDA 12.0, and all of dump_abi.h */

#if CUDA_VERSION >= 12040
SAME_VALUE(DEVICE_HAS_MPS, CU_DEVICE_ATTRIBUTE_MPS_ENABLED);
SAME_VALUE(ATTRIBUTE_COMPLETION_EVENT, CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT);
SAME_VALUE(ATTRIBUTE_DEVICE_UPDATABLE, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE);
SAME_VALUE(GRAPH_NODE_BYTES, sizeof(CUgraphNodeParams));
SAME_VALUE(NODE_CONDITIONAL, CU_GRAPH_NODE_TYPE_CONDITIONAL);
SAME_VALUE(CONTEXT_SYNCS_COPIES, CU_CTX_SYNC_MEMOPS);
SAME_VALUE(CONTEXT_DUMPS, CU_CTX_COREDUMP_ENABLE);
SAME_VALUE(DUMP_IS_ON, CU_COREDUMP_ENABLE_ON_EXCEPTION);
SAME_VALUE(DUMP_ABORTS, CU_COREDUMP_TRIGGER_HOST);
SAME_VALUE(DUMP_IS_LIGHT, CU_COREDUMP_LIGHTWEIGHT);
SAME_VALUE(DUMP_TAKES_REQUESTS, CU_COREDUMP_ENABLE_USER_TRIGGER);
SAME_VALUE(DUMP_PATH, CU_COREDUMP_FILE);
SAME_FIELD(struct pool_properties, size_max, CUmemPoolProps, maxSize);

IS_START_OF(struct graph_node, CUgraphNodeParams);
SAME_FIELD(struct graph_node, type, CUgraphNodeParams, type);
SAME_FIELD(struct graph_node, kernel, CUgraphNodeParams, kernel);
SAME_FIELD(struct graph_node, child, CUgraphNodeParams, graph.graph);
SAME_FIELD(struct graph_node, conditional.body_count, CUgraphNodeParams, conditional.size);
SAME_FIELD(struct graph_node, conditional.bodies, CUgraphNodeParams, conditional.phGraph_out);

SAME_SIZE(struct kernel_node, CUDA_KERNEL_NODE_PARAMS_v3);
SAME_FIELD(struct kernel_node, function, CUDA_KERNEL_NODE_PARAMS_v3, func);
SAME_FIELD(struct kernel_node, arguments, CUDA_KERNEL_NODE_PARAMS_v3, kernelParams);
SAME_FIELD(struct kernel_node, extra, CUDA_KERNEL_NODE_PARAMS_v3, extra);
SAME_FIELD(struct kernel_node, kernel, CUDA_KERNEL_NODE_PARAMS_v3, kern);
SAME_FIELD(struct kernel_node, context, CUDA_KERNEL_NODE_PARAMS_v3, ctx);
SAME_SHAPE(struct kernel_node, CUDA_KERNEL_NODE_PARAMS_v3);

IS_START_OF(struct transfer_node, CUgraphNodeParams);
SAME_FIELD(struct transfer_node, type, CUgraphNodeParams, type);
SAME_FIELD(struct transfer_node, copy.flags, CUgraphNodeParams, memcpy.flags);
SAME_FIELD(struct transfer_node, copy.context, CUgraphNodeParams, memcpy.copyCtx);
SAME_FIELD(struct transfer_node, copy.params, CUgraphNodeParams, memcpy.copyParams);
SAME_FIELD(struct transfer_node, set.dst, CUgraphNodeParams, memset.dst);
SAME_MEMSET_NODE(CUDA_MEMSET_NODE_PARAMS_v2);
#endif

#if CUDA_VERSION >= 12090
SAME_VALUE(DUMP_GENERATION, CU_COREDUMP_GENERATION_FLAGS);
SAME_VALUE(GENERATION_SKIPS_ABORT, CU_COREDUMP_SKIP_ABORT);
SAME_VALUE(OPERAND_POINTER, CU_MEMCPY_OPERAND_TYPE_POINTER);
SAME_VALUE(OPERAND_POINTER, cudaMemcpyOperandTypePointer);

#define SAME_BATCH_SIDE(theirs, side)                                                     \
    SAME_FIELD(struct batch_copy_3d, side.type, theirs, side.type);                       \
    SAME_FIELD(struct batch_copy_3d, side.pointer, theirs, side.op.ptr.ptr);              \
    SAME_FIELD(struct batch_copy_3d, side.row_length, theirs, side.op.ptr.rowLength);     \
    SAME_FIELD(struct batch_copy_3d, side.layer_height, theirs, side.op.ptr.layerHeight); \
    SAME_FIELD(struct batch_copy_3d, side.location, theirs, side.op.ptr.locHint)

SAME_SIZE(struct batch_copy_3d, CUDA_MEMCPY3D_BATCH_OP);
SAME_FIELD(struct batch_copy_3d, extent, CUDA_MEMCPY3D_BATCH_OP, extent);
SAME_FIELD(struct batch_copy_3d, order, CUDA_MEMCPY3D_BATCH_OP, srcAccessOrder);
SAME_FIELD(struct batch_copy_3d, flags, CUDA_MEMCPY3D_BATCH_OP, flags);
SAME_BATCH_SIDE(CUDA_MEMCPY3D_BATCH_OP, src);
SAME_BATCH_SIDE(CUDA_MEMCPY3D_BATCH_OP, dst);

SAME_SIZE(struct batch_copy_3d, struct cudaMemcpy3DBatchOp);
SAME_FIELD(struct batch_copy_3d, extent, struct cudaMemcpy3DBatchOp, extent);
SAME_FIELD(struct batch_copy_3d, order, struct cudaMemcpy3DBatchOp, srcAccessOrder);
SAME_FIELD(struct batch_copy_3d, flags, struct cudaMemcpy3DBatchOp, flags);
SAME_BATCH_SIDE(struct cudaMemcpy3DBatchOp, src);
SAME_BATCH_SIDE(struct cudaMemcpy3DBatchOp, dst);
#endif
