/* What lets a CUDA export compile as C++ for the host, to be run by libcuda.cpp. */
#include <math.h>

#include <utility>

#include "thread.h"

#define __device__
#define __global__
#define __launch_bounds__(items, groups)
/* One block runs at a time. */
#define __shared__ static
#define __popc __builtin_popcount
#define threadIdx (host_current->thread)
#define blockIdx (host_current->block)
#define blockDim (host_current->size)
#define __syncthreads() host_current->wait()
/* Inlining would take most of the tests' time. */
#define always_inline unused
/* Before version 12, g++ has no float16. This lets the exports that do not use it compile. */
#ifndef __FLT16_MAX__
#define _Float16 short
#endif

static const host_thread *host_current;

template <class real> static real rsqrt(real x) { return 1 / sqrt(x); }

template <class... Parameters, size_t... n>
static void host_unpack(void (*kernel)(Parameters...), void **arguments, std::index_sequence<n...>) {
    kernel(*static_cast<Parameters *>(arguments[n])...);
}

template <class... Parameters> static void host_call(void (*kernel)(Parameters...), void **arguments) {
    host_unpack(kernel, arguments, std::index_sequence_for<Parameters...>());
}

/* Follows the export, once for each kernel. */
#define HOST_ENTRY(kernel) \
    extern "C" void host_##kernel(const host_thread *current, void **arguments) { \
        host_current = current; \
        host_call(kernel, arguments); \
    }
