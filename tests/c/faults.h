/* Comes before every file of a second build of the library. It lets a test fail each allocation and each OpenCL call in
 * turn, and counts what is held. */
#ifndef STENCIL_TESTS_FAULTS_H
#define STENCIL_TESTS_FAULTS_H

#include <CL/cl.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Whether this call is the one to fail. */
bool fault_strikes(const char *file, int line);
void fault_count_held(int change);

#define FAULT fault_strikes(__FILE__, __LINE__)

static inline void *fault_hold(void *object) {
    fault_count_held(object != NULL);
    return object;
}

static inline void *fault_refuse(cl_int *code) {
    errno = ENOMEM;
    if (code)
        *code = CL_OUT_OF_RESOURCES;
    return NULL;
}

static inline void *fault_resize(void *memory, size_t bytes) {
    return memory ? realloc(memory, bytes) : fault_hold(malloc(bytes));
}

static inline void fault_free(void *memory) {
    fault_count_held(-(memory != NULL));
    free(memory);
}

static inline void *fault_hold_pages(void *pages) {
    fault_count_held(pages != MAP_FAILED); // NOLINT(performance-no-int-to-ptr): the system's own constant.
    return pages;
}

static inline cl_int fault_hold_event(cl_int code, const cl_event *event) {
    fault_count_held(code == CL_SUCCESS && event);
    return code;
}

#define FAULT_MAKING(call, code) (FAULT ? fault_refuse(code) : fault_hold(call))
#define FAULT_BEFORE(call) (FAULT ? CL_OUT_OF_RESOURCES : (call))
/* A wait that fails has still ended the work, which could otherwise write into freed memory. */
#define FAULT_AFTER(call) ((call) != CL_SUCCESS || FAULT ? CL_OUT_OF_RESOURCES : CL_SUCCESS)
#define FAULT_HOLDING(change, call) (fault_count_held(change), (call))

#define malloc(...) FAULT_MAKING(malloc(__VA_ARGS__), NULL)
#define calloc(...) FAULT_MAKING(calloc(__VA_ARGS__), NULL)
#define strdup(...) FAULT_MAKING(strdup(__VA_ARGS__), NULL)
#define strndup(...) FAULT_MAKING(strndup(__VA_ARGS__), NULL)
#define realpath(...) FAULT_MAKING(realpath(__VA_ARGS__), NULL)
#define getcwd(...) FAULT_MAKING(getcwd(__VA_ARGS__), NULL)
#define realloc(...) (FAULT ? fault_refuse(NULL) : fault_resize(__VA_ARGS__))
#define free fault_free
#define mmap(...) (FAULT ? MAP_FAILED : fault_hold_pages(mmap(__VA_ARGS__)))
#define munmap(...) FAULT_HOLDING(-1, munmap(__VA_ARGS__))
#define pthread_create(...) (FAULT ? EAGAIN : pthread_create(__VA_ARGS__))

#define clCreateBuffer(a, b, c, d, code) FAULT_MAKING(clCreateBuffer(a, b, c, d, code), code)
#define clCreateCommandQueue(a, b, c, code) FAULT_MAKING(clCreateCommandQueue(a, b, c, code), code)
#define clCreateContext(a, b, c, d, e, code) FAULT_MAKING(clCreateContext(a, b, c, d, e, code), code)
#define clCreateImage(a, b, c, d, e, code) FAULT_MAKING(clCreateImage(a, b, c, d, e, code), code)
#define clCreateKernel(a, b, code) FAULT_MAKING(clCreateKernel(a, b, code), code)
#define clCreateProgramWithSource(a, b, c, d, code) FAULT_MAKING(clCreateProgramWithSource(a, b, c, d, code), code)
#define clCreateSubBuffer(a, b, c, d, code) FAULT_MAKING(clCreateSubBuffer(a, b, c, d, code), code)
#define clEnqueueMapBuffer(a, b, c, d, e, f, g, h, i, code) \
    (FAULT ? fault_refuse(code) : clEnqueueMapBuffer(a, b, c, d, e, f, g, h, i, code))
#define clEnqueueMarkerWithWaitList(a, b, c, event) \
    FAULT_BEFORE(fault_hold_event(clEnqueueMarkerWithWaitList(a, b, c, event), event))
#define clEnqueueWriteBuffer(a, b, c, d, e, f, g, h, event) \
    FAULT_BEFORE(fault_hold_event(clEnqueueWriteBuffer(a, b, c, d, e, f, g, h, event), event))
#define clBuildProgram(...) FAULT_BEFORE(clBuildProgram(__VA_ARGS__))
#define clEnqueueBarrierWithWaitList(...) FAULT_BEFORE(clEnqueueBarrierWithWaitList(__VA_ARGS__))
#define clEnqueueCopyBuffer(...) FAULT_BEFORE(clEnqueueCopyBuffer(__VA_ARGS__))
#define clEnqueueCopyBufferToImage(...) FAULT_BEFORE(clEnqueueCopyBufferToImage(__VA_ARGS__))
#define clEnqueueCopyImageToBuffer(...) FAULT_BEFORE(clEnqueueCopyImageToBuffer(__VA_ARGS__))
#define clEnqueueFillBuffer(...) FAULT_BEFORE(clEnqueueFillBuffer(__VA_ARGS__))
#define clEnqueueFillImage(...) FAULT_BEFORE(clEnqueueFillImage(__VA_ARGS__))
#define clEnqueueNDRangeKernel(...) FAULT_BEFORE(clEnqueueNDRangeKernel(__VA_ARGS__))
#define clEnqueueReadBuffer(...) FAULT_BEFORE(clEnqueueReadBuffer(__VA_ARGS__))
#define clEnqueueReadBufferRect(...) FAULT_BEFORE(clEnqueueReadBufferRect(__VA_ARGS__))
#define clEnqueueWriteBufferRect(...) FAULT_BEFORE(clEnqueueWriteBufferRect(__VA_ARGS__))
#define clFlush(...) FAULT_BEFORE(clFlush(__VA_ARGS__))
#define clGetCommandQueueInfo(...) FAULT_BEFORE(clGetCommandQueueInfo(__VA_ARGS__))
#define clGetDeviceIDs(...) FAULT_BEFORE(clGetDeviceIDs(__VA_ARGS__))
#define clGetDeviceInfo(...) FAULT_BEFORE(clGetDeviceInfo(__VA_ARGS__))
#define clGetEventInfo(...) FAULT_BEFORE(clGetEventInfo(__VA_ARGS__))
#define clGetKernelWorkGroupInfo(...) FAULT_BEFORE(clGetKernelWorkGroupInfo(__VA_ARGS__))
#define clGetPlatformIDs(...) FAULT_BEFORE(clGetPlatformIDs(__VA_ARGS__))
#define clGetPlatformInfo(...) FAULT_BEFORE(clGetPlatformInfo(__VA_ARGS__))
#define clGetProgramBuildInfo(...) FAULT_BEFORE(clGetProgramBuildInfo(__VA_ARGS__))
#define clGetProgramInfo(...) FAULT_BEFORE(clGetProgramInfo(__VA_ARGS__))
#define clSetEventCallback(...) FAULT_BEFORE(clSetEventCallback(__VA_ARGS__))
#define clSetKernelArg(...) FAULT_BEFORE(clSetKernelArg(__VA_ARGS__))
#define clSetMemObjectDestructorCallback(...) FAULT_BEFORE(clSetMemObjectDestructorCallback(__VA_ARGS__))
#define clEnqueueUnmapMemObject(...) FAULT_AFTER(clEnqueueUnmapMemObject(__VA_ARGS__))
#define clFinish(...) FAULT_AFTER(clFinish(__VA_ARGS__))
#define clWaitForEvents(...) FAULT_AFTER(clWaitForEvents(__VA_ARGS__))
#define clReleaseCommandQueue(object) FAULT_HOLDING(-1, clReleaseCommandQueue(object))
#define clReleaseContext(object) FAULT_HOLDING(-1, clReleaseContext(object))
#define clReleaseEvent(object) FAULT_HOLDING(-1, clReleaseEvent(object))
#define clReleaseKernel(object) FAULT_HOLDING(-1, clReleaseKernel(object))
#define clReleaseMemObject(object) FAULT_HOLDING(-1, clReleaseMemObject(object))
#define clReleaseProgram(object) FAULT_HOLDING(-1, clReleaseProgram(object))
#define clRetainCommandQueue(object) FAULT_BEFORE(FAULT_HOLDING(1, clRetainCommandQueue(object)))
#define clRetainContext(object) FAULT_BEFORE(FAULT_HOLDING(1, clRetainContext(object)))

#endif
