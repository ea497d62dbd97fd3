/* As much of CUDA's driver API and of NVRTC as the back end calls, so that it builds without their headers.
 * tests/python/test_cuda_api.py holds each declaration to the toolkit's own. */
#ifndef STENCIL_DEVICE_CUDA_API_H
#define STENCIL_DEVICE_CUDA_API_H

#include <stddef.h>

typedef unsigned long long cu_address, cu_object;

/* Each is the toolkit's constant of the same name, without the first word. */
enum {
    OUR_CUDA_ERROR_INVALID_VALUE = 1,
    OUR_CUDA_ERROR_OUT_OF_MEMORY = 2,
    OUR_CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
    OUR_CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    OUR_CUDA_ERROR_NOT_READY = 600,
    OUR_CUDA_ERROR_LAUNCH_TIMEOUT = 702,
    OUR_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    OUR_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
    OUR_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
    OUR_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
    OUR_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
    OUR_CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
    OUR_CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11,
    OUR_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    OUR_CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH = 24,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT = 25,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH = 26,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH = 27,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT = 28,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS = 29,
    OUR_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH = 58,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT = 59,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH = 60,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH = 63,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT = 64,
    OUR_CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS = 65,
    OUR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    OUR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    OUR_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    OUR_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    OUR_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    OUR_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    OUR_CU_STREAM_LEGACY = 1,
    OUR_CU_STREAM_PER_THREAD = 2,
    OUR_CU_STREAM_NON_BLOCKING = 1,
    OUR_CU_EVENT_DISABLE_TIMING = 2,
    OUR_CU_MEMORYTYPE_HOST = 1,
    OUR_CU_MEMORYTYPE_DEVICE = 2,
    OUR_CU_MEMORYTYPE_ARRAY = 3,
    OUR_CU_AD_FORMAT_HALF = 16,
    OUR_CU_AD_FORMAT_FLOAT = 32,
    OUR_CUDA_ARRAY3D_LAYERED = 1,
    OUR_CUDA_ARRAY3D_SURFACE_LDST = 2,
    OUR_CU_RESOURCE_TYPE_ARRAY = 0,
    OUR_CU_TR_ADDRESS_MODE_CLAMP = 1,
    OUR_CU_TR_FILTER_MODE_POINT = 0,
    OUR_NVRTC_ERROR_OUT_OF_MEMORY = 1
};

/* One end of a copy. */
typedef struct {
    size_t x_bytes, y, z, level;
    int memory_type;
    const void *host;
    cu_address device;
    void *array, *reserved;
    size_t pitch, height;
} cu_place;

/* CUDA_MEMCPY3D */
typedef struct {
    cu_place from, to;
    size_t width_bytes, height, depth;
} cu_copy;

/* CUDA_ARRAY3D_DESCRIPTOR */
typedef struct {
    size_t width, height, depth;
    int format;
    unsigned channels, flags;
} cu_array_shape;

/* CUDA_RESOURCE_DESC, for an array. */
typedef struct {
    int type;
    void *array;
    int reserved[30];
    unsigned flags;
} cu_resource;

/* CUDA_TEXTURE_DESC */
typedef struct {
    int address_mode[3], filter_mode;
    unsigned flags;
    int others[21];
} cu_sampler;

/* CUDA_KERNEL_NODE_PARAMS */
typedef struct {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void **arguments, **extra;
    void *kernel, *context;
} cu_launch;

/* X(name, the suffix of its symbol, parameters). Each returns zero or an error. A driver for CUDA 12 has them all. */
#define STENCIL_CUDA_FUNCTIONS(X) \
    X(cuInit, , (unsigned)) \
    X(cuDriverGetVersion, , (int *)) \
    X(cuGetErrorName, , (int, const char **)) \
    X(cuDeviceGetCount, , (int *)) \
    X(cuDeviceGet, , (int *, int)) \
    X(cuDeviceGetName, , (char *, int, int)) \
    X(cuDeviceGetUuid, _v2, (void *, int)) \
    X(cuDeviceGetAttribute, , (int *, int, int)) \
    X(cuDeviceTotalMem, _v2, (size_t *, int)) \
    X(cuDevicePrimaryCtxRetain, , (void **, int)) \
    X(cuDevicePrimaryCtxRelease, _v2, (int)) \
    X(cuCtxPushCurrent, _v2, (void *)) \
    X(cuCtxPopCurrent, _v2, (void **)) \
    X(cuCtxSynchronize, , (void)) \
    X(cuStreamCreate, , (void **, unsigned)) \
    X(cuStreamDestroy, _v2, (void *)) \
    X(cuStreamGetCtx, , (void *, void **)) \
    X(cuStreamQuery, , (void *)) \
    X(cuStreamSynchronize, , (void *)) \
    X(cuStreamWaitEvent, , (void *, void *, unsigned)) \
    X(cuEventCreate, , (void **, unsigned)) \
    X(cuEventRecord, , (void *, void *)) \
    X(cuEventDestroy, _v2, (void *)) \
    X(cuMemGetInfo, _v2, (size_t *, size_t *)) \
    X(cuMemAlloc, _v2, (cu_address *, size_t)) \
    X(cuMemFree, _v2, (cu_address)) \
    X(cuMemHostAlloc, , (void **, size_t, unsigned)) \
    X(cuMemFreeHost, , (void *)) \
    X(cuPointerGetAttribute, , (void *, int, cu_address)) \
    X(cuMemsetD8Async, , (cu_address, unsigned char, size_t, void *)) \
    X(cuMemcpyHtoDAsync, _v2, (cu_address, const void *, size_t, void *)) \
    X(cuMemcpyDtoHAsync, _v2, (void *, cu_address, size_t, void *)) \
    X(cuMemcpyDtoDAsync, _v2, (cu_address, cu_address, size_t, void *)) \
    X(cuMemcpy3DAsync, _v2, (const cu_copy *, void *)) \
    X(cuArray3DCreate, _v2, (void **, const cu_array_shape *)) \
    X(cuArrayDestroy, , (void *)) \
    X(cuTexObjectCreate, , (cu_object *, const cu_resource *, const cu_sampler *, const void *)) \
    X(cuTexObjectDestroy, , (cu_object)) \
    X(cuSurfObjectCreate, , (cu_object *, const cu_resource *)) \
    X(cuSurfObjectDestroy, , (cu_object)) \
    X(cuModuleLoadData, , (void **, const void *)) \
    X(cuModuleUnload, , (void *)) \
    X(cuModuleGetFunction, , (void **, void *, const char *)) \
    X(cuFuncGetAttribute, , (int *, int, void *)) \
    X(cuLaunchKernel, , \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **)) \
    X(cuLaunchHostFunc, , (void *, void (*)(void *), void *)) \
    X(cuGraphCreate, , (void **, unsigned)) \
    X(cuGraphDestroy, , (void *)) \
    X(cuGraphAddKernelNode, _v2, (void **, void *, void *const *, size_t, const cu_launch *)) \
    X(cuGraphInstantiateWithFlags, , (void **, void *, unsigned long long)) \
    X(cuGraphExecKernelNodeSetParams, _v2, (void *, void *, const cu_launch *)) \
    X(cuGraphExecDestroy, , (void *)) \
    X(cuGraphLaunch, , (void *, void *))

#define STENCIL_NVRTC_FUNCTIONS(X) \
    X(nvrtcVersion, , (int *, int *)) \
    X(nvrtcGetNumSupportedArchs, , (int *)) \
    X(nvrtcGetSupportedArchs, , (int *)) \
    X(nvrtcCreateProgram, , (void **, const char *, const char *, int, const char *const *, const char *const *)) \
    X(nvrtcDestroyProgram, , (void **)) \
    X(nvrtcCompileProgram, , (void *, int, const char *const *)) \
    X(nvrtcGetProgramLogSize, , (void *, size_t *)) \
    X(nvrtcGetProgramLog, , (void *, char *)) \
    X(nvrtcGetCUBINSize, , (void *, size_t *)) \
    X(nvrtcGetCUBIN, , (void *, char *)) \
    X(nvrtcGetPTXSize, , (void *, size_t *)) \
    X(nvrtcGetPTX, , (void *, char *))

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration.
#define STENCIL_CUDA_MEMBER(name, suffix, parameters) int(*name) parameters;

typedef struct {
    STENCIL_CUDA_FUNCTIONS(STENCIL_CUDA_MEMBER)
} stencil_cuda_functions;

typedef struct {
    STENCIL_NVRTC_FUNCTIONS(STENCIL_CUDA_MEMBER)
} stencil_nvrtc_functions;

#endif
