/* The calls behind stencil/cuda.h, which take the caller's device memory. */
#ifndef STENCIL_DEVICE_CUDA_INTEROP_H
#define STENCIL_DEVICE_CUDA_INTEROP_H

#include <stencil/cuda.h>

#include "device/device.h"

/* Rows of the caller's device memory, and where they go in a buffer. All but the count are in bytes. */
typedef struct {
    const char *from;
    size_t from_pitch, offset, pitch, bytes, count;
} stencil_foreign_rows;

/* `reaches` says whether the buffer's device can copy from this range into it. If so, that device's work is done. */
stencil_status stencil_memory_await_foreign(const stencil_memory *memory, const char *address, size_t bytes,
                                            bool *reaches);
/* Enqueues such a copy. */
stencil_status stencil_memory_put_foreign(stencil_memory *memory, stencil_foreign_rows rows);

#endif
