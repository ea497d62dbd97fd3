/* The stand-in's devices, contexts, streams and events. */
#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "driver.h"

namespace {

std::mutex lock;
std::map<std::string, long> tallies;
pid_t started;
CUctx_st primaries[8];
thread_local std::vector<CUctx_st *> stack;

struct event {
    std::shared_ptr<CUstream_st> stream;
    size_t place = 0;
};
handles<event> events{"events"};

void check_device(int device) {
    require(started == getpid(), CUDA_ERROR_NOT_INITIALIZED, "cuInit has not been called in this process");
    require(device >= 0 && device < setting("DEVICES", 1), CUDA_ERROR_INVALID_DEVICE, "no such device");
}

void drain(CUstream_st &stream, size_t until) {
    while (stream.done < until && !stream.work.empty() && !stream.context->fault) {
        std::function<void()> work = std::move(stream.work.front());
        stream.work.pop_front();
        try {
            work();
        } catch (const refusal &fault) {
            fprintf(stderr, "The stand-in's GPU faults: %s\n", fault.why.c_str());
            stream.context->fault = fault.code;
        }
        stream.done++;
    }
    require(!stream.context->fault, stream.context->fault, "earlier work has faulted");
}

int attribute(CUdevice_attribute name) {
#define IS(attribute, value) \
    case CU_DEVICE_ATTRIBUTE_##attribute: return value
    switch (name) {
        IS(MAX_THREADS_PER_BLOCK, 1024);
        IS(MAX_GRID_DIM_X, INT32_MAX);
        IS(MAX_GRID_DIM_Y, setting("GROUPS", 65535));
        IS(MAX_GRID_DIM_Z, setting("GROUPS", 65535));
        IS(MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10);
        IS(WARP_SIZE, LANES);
        IS(MAX_PITCH, INT32_MAX);
        IS(MULTIPROCESSOR_COUNT, 2);
        IS(INTEGRATED, 0);
        IS(L2_CACHE_SIZE, 4 << 20);
        IS(MAXIMUM_TEXTURE3D_WIDTH, 16384);
        IS(MAXIMUM_TEXTURE3D_HEIGHT, 16384);
        IS(MAXIMUM_TEXTURE3D_DEPTH, 16384);
        IS(MAXIMUM_SURFACE3D_WIDTH, 16384);
        IS(MAXIMUM_SURFACE3D_HEIGHT, 16384);
        IS(MAXIMUM_SURFACE3D_DEPTH, 16384);
        IS(MAXIMUM_TEXTURE2D_LAYERED_WIDTH, 32768);
        IS(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, 32768);
        IS(MAXIMUM_TEXTURE2D_LAYERED_LAYERS, 2048);
        IS(MAXIMUM_SURFACE2D_LAYERED_WIDTH, 32768);
        IS(MAXIMUM_SURFACE2D_LAYERED_HEIGHT, 32768);
        IS(MAXIMUM_SURFACE2D_LAYERED_LAYERS, 2048);
        IS(COMPUTE_CAPABILITY_MAJOR, setting("ARCHITECTURE", 90) / 10);
        IS(COMPUTE_CAPABILITY_MINOR, setting("ARCHITECTURE", 90) % 10);
    default: throw refusal{CUDA_ERROR_INVALID_VALUE, "the stand-in lacks this attribute"};
    }
}

} // namespace

long setting(const char *name, long otherwise) {
    const char *value = getenv((std::string("HOST_CUDA_") + name).c_str());
    return value ? atol(value) : otherwise;
}

void require(bool holds, CUresult code, const char *why) {
    if (!holds)
        throw refusal{code, why};
}

void tally(const char *what, long change) { tallies[what] += change; }

CUresult guarded(const char *name, const std::function<void()> &body) {
    std::lock_guard<std::mutex> held(lock);
    const char *failing = getenv("HOST_CUDA_FAIL");
    tally(name);
    try {
        require(!failing || strcmp(failing, name), CUDA_ERROR_UNKNOWN, "it was told to fail");
        body();
        return CUDA_SUCCESS;
    } catch (const refusal &refused) {
        tally("refusals");
        if (refused.code == CUDA_ERROR_INVALID_PTX)
            fprintf(stderr, "%s: %s\n", name, refused.why.c_str());
        return refused.code;
    }
}

CUctx_st &current() {
    check_device(0);
    require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    require(!stack.back()->fault, stack.back()->fault, "earlier work has faulted");
    return *stack.back();
}

std::shared_ptr<CUstream_st> stream_of(CUstream handle) {
    auto found = current().streams.find(handle && handle != CU_STREAM_PER_THREAD ? handle : CU_STREAM_LEGACY);
    require(found != current().streams.end(), CUDA_ERROR_INVALID_HANDLE, "the context has no such stream");
    return found->second;
}

void enqueue(CUstream handle, std::function<void()> work) { stream_of(handle)->work.push_back(std::move(work)); }

void finish(CUstream handle) { drain(*stream_of(handle), SIZE_MAX); }

extern "C" {

/* For tests: how often a function was called, or how many handles of a kind are alive. */
long host_cuda_tally(const char *what) {
    std::lock_guard<std::mutex> held(lock);
    return tallies[what];
}

/* For tests: the work that has not run yet, and the contexts that this thread has pushed. */
long host_cuda_pending() {
    std::lock_guard<std::mutex> held(lock);
    long count = 0;
    for (const CUctx_st &context : primaries)
        for (auto &[_, stream] : context.streams)
            count += long(stream->work.size());
    return count;
}

long host_cuda_depth() { return long(stack.size()); }

CUresult cuGetErrorName(CUresult code, const char **name) {
#define NAME(error) \
    case CUDA_ERROR_##error: return *name = "CUDA_ERROR_" #error, CUDA_SUCCESS
    switch (code) {
        NAME(INVALID_VALUE);
        NAME(OUT_OF_MEMORY);
        NAME(NO_DEVICE);
        NAME(INVALID_CONTEXT);
        NAME(INVALID_HANDLE);
        NAME(INVALID_PTX);
        NAME(ILLEGAL_ADDRESS);
        NAME(MISALIGNED_ADDRESS);
        NAME(LAUNCH_FAILED);
        NAME(UNKNOWN);
    default: return *name = nullptr, CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuInit(unsigned flags) {
    API(require(!flags, CUDA_ERROR_INVALID_VALUE, "flags"), require(setting("DEVICES", 1), CUDA_ERROR_NO_DEVICE, "none"),
        started = started ? started : getpid());
}

/* NVRTC asks for the driver's cache. */
CUresult cuGetExportTable(const void **, const CUuuid *) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuDriverGetVersion(int *version) { API(*version = setting("VERSION", CUDA_VERSION)); }
CUresult cuDeviceGetCount(int *count) { API(check_device(0), *count = setting("DEVICES", 1)); }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { API(check_device(ordinal), *device = ordinal); }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) { API(check_device(device), *bytes = MEMORY); }
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) { API(check_device(device), memset(uuid, 1 + device, 16)); }

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    const char *given = getenv("HOST_CUDA_NAME");
    API(check_device(device), snprintf(name, length, "%s", given ? given : "Stand-in GPU"));
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute name, CUdevice device) {
    API(check_device(device), *value = attribute(name));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    API(check_device(device); CUctx_st &own = primaries[device]; own.device = device, own.references++;
        own.streams.emplace(CU_STREAM_LEGACY, new CUstream_st{&own}); *context = &own);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    API(check_device(device), require(primaries[device].references, CUDA_ERROR_INVALID_CONTEXT, "not retained"),
        primaries[device].references--);
}

CUresult cuCtxPushCurrent(CUcontext context) {
    API(check_device(0), require(context && context->references, CUDA_ERROR_INVALID_CONTEXT, "not retained"),
        stack.push_back(context));
}

CUresult cuCtxSetCurrent(CUcontext context) {
    API(check_device(0), stack.resize(std::max<size_t>(stack.size(), 1)), stack.back() = context);
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    API(require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT, "none"), *context = stack.back(), stack.pop_back());
}

CUresult cuCtxSynchronize() { API(for (auto &[_, stream] : current().streams) drain(*stream, SIZE_MAX)); }

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    API(require(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE, "the stand-in has no blocking streams");
        *stream = new CUstream_st{&current()}; current().streams.emplace(*stream, *stream); tally("streams"));
}

CUresult cuStreamDestroy(CUstream stream) {
    API(require(stream > CU_STREAM_PER_THREAD, CUDA_ERROR_INVALID_HANDLE, "a default stream"),
        drain(*stream_of(stream), SIZE_MAX), current().streams.erase(stream), tally("streams", -1));
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
    API(*context = &current(); for (CUctx_st &other : primaries) if (stream > CU_STREAM_PER_THREAD &&
                                                                   other.streams.count(stream)) *context = &other;
        if (*context == &current()) stream_of(stream));
}

CUresult cuStreamSynchronize(CUstream stream) { API(drain(*stream_of(stream), SIZE_MAX)); }
CUresult cuStreamQuery(CUstream stream) { API(drain(*stream_of(stream), SIZE_MAX)); }

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    API(enqueue(stream, [=] { function(data); }));
}

CUresult cuEventCreate(CUevent *made, unsigned) { API(current(), *made = CUevent(events.add(new event))); }
CUresult cuEventDestroy(CUevent handle) { API(events.remove(handle)); }

CUresult cuEventRecord(CUevent handle, CUstream on) {
    API(auto stream = stream_of(on); events[handle] = {stream, stream->done + stream->work.size()});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent handle, unsigned) {
    API(event seen = events[handle]; if (seen.stream) enqueue(stream, [seen] { drain(*seen.stream, seen.place); }));
}
}
