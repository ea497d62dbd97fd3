/* A stand-in for libcuda.so.1, which is defined against the toolkit's own cuda.h. It refuses what the documents say
 * that the driver does, and takes every freedom that they leave it: work runs only when something waits for it, and
 * freeing waits for nothing.
 *
 * These variables describe its GPUs:
 *   HOST_CUDA_DEVICES        how many (1)          HOST_CUDA_VERSION   the driver's (that of cuda.h)
 *   HOST_CUDA_ARCHITECTURE   such as 90 (90)       HOST_CUDA_FREE      the bytes that others have left (all)
 *   HOST_CUDA_NAME           their name            HOST_CUDA_FAIL      a function that always fails
 *   HOST_CUDA_GROUPS         along y and z (65535) HOST_CUDA_BLOCKS    1: a copy of pageable memory waits (0) */
#ifndef HOST_CUDA_DRIVER_H
#define HOST_CUDA_DRIVER_H

#include <deque>
#include <functional>
#include <set>

#include "machine.h"

constexpr size_t MEMORY = size_t(1) << 30;

struct CUstream_st {
    CUctx_st *context;
    std::deque<std::function<void()>> work;
    size_t done = 0;
};

struct CUctx_st {
    int device = 0, references = 0;
    size_t used = 0;
    CUresult fault = CUDA_SUCCESS; /* After a kernel's fault, nothing works. */
    std::map<CUstream, std::shared_ptr<CUstream_st>> streams;
};

long setting(const char *name, long otherwise);
void require(bool holds, CUresult code, const char *why);
void tally(const char *what, long change = 1);

/* Runs the body of a function of the API, under the driver's one lock. */
CUresult guarded(const char *name, const std::function<void()> &body);
#define API(...) return guarded(__func__, [&] { __VA_ARGS__; })

CUctx_st &current();
/* One of the current context. */
std::shared_ptr<CUstream_st> stream_of(CUstream handle);
void enqueue(CUstream handle, std::function<void()> work);
void finish(CUstream handle);

/* The live handles of one kind. */
template <class T> struct handles {
    const char *kind;
    std::set<const void *> live;

    T *add(T *made) { return live.insert(made), tally(kind), made; }
    T &operator[](const void *handle) {
        require(live.count(handle), CUDA_ERROR_INVALID_HANDLE, "no such handle");
        return *static_cast<T *>(const_cast<void *>(handle));
    }
    void remove(const void *handle) { delete &(*this)[handle], live.erase(handle), tally(kind, -1); }
};

#endif
