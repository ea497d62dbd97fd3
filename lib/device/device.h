/* The device layer as the rest of the library sees it. Only this folder calls OpenCL. */
#ifndef STENCIL_DEVICE_DEVICE_H
#define STENCIL_DEVICE_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stencil/stencil.h>

#include "base/text.h"

/* ---- Contexts: a device and one in-order queue ---- */

typedef struct {
    const char *name;
    stencil_device_kind kind;
    bool float64;
    bool fused;           /* Whether a fused multiply-add is an instruction. */
    int64_t cores;        /* Compute units. */
    int64_t vector_bytes; /* The width of a vector register. */
    int64_t cache_bytes;  /* The last level, which all cores share. */
} stencil_traits;

const stencil_traits *stencil_context_traits(const stencil_context *context);
/* Why this device was taken. */
const char *stencil_context_reason(const stencil_context *context);
stencil_context *stencil_context_retain(stencil_context *context);
/* Waits for everything in the queue. */
stencil_status stencil_context_finish(stencil_context *context);

/* ---- Memory ---- */

typedef struct stencil_memory stencil_memory;

/* Refuses `total` more bytes, of which `largest` are in one array, unless they fit. `what` names them. */
stencil_status stencil_memory_check(const stencil_context *context, long double total, long double largest,
                                    const char *what);
/* A copy of `data`, or zeros if that is NULL. */
stencil_status stencil_memory_create(stencil_context *context, size_t bytes, const void *data, const char *what,
                                     stencil_memory **memory);
void stencil_memory_release(stencil_memory *memory);
size_t stencil_memory_bytes(const stencil_memory *memory);
/* Enqueues the zeroing of all of it. */
stencil_status stencil_memory_clear(stencil_memory *memory);

typedef enum { STENCIL_READ, STENCIL_MODIFY, STENCIL_REPLACE } stencil_access;

/* Waits for the queue and lends a range to the host. On a CPU nothing is copied. The memory lives until it is
 * unmapped, even if its owner releases it. */
stencil_status stencil_memory_map(stencil_memory *memory, size_t offset, size_t bytes, stencil_access access,
                                  void **pointer);
stencil_status stencil_memory_unmap(stencil_memory *memory, void *pointer);
/* Writes the first `bytes`, and waits for the queue. */
stencil_status stencil_memory_write(stencil_memory *memory, const void *data, size_t bytes);

/* ---- Programs ---- */

/* A file of kernels/, embedded at build time. */
typedef struct {
    const char *path;
    const char *text;
} stencil_file;

/* Starts a program's source with the dialect, in which `real` is `dtype`, and the tables shared with the host. */
void stencil_source_begin(stencil_text *source, const stencil_context *context, stencil_dtype dtype);
void stencil_source_include(stencil_text *source, const stencil_file *file);

/* Subnormal numbers are slow on CPUs and fill the front of every wave, so stepping flushes them to zero. */
typedef enum { STENCIL_KEEP_SUBNORMALS, STENCIL_FLUSH_SUBNORMALS } stencil_subnormals;

/* A kernel takes one thread at a time. Its program is compiled once in the process. */
typedef struct stencil_kernel stencil_kernel;

stencil_status stencil_kernel_create(stencil_context *context, const stencil_text *source,
                                     stencil_subnormals subnormals, const char *name, stencil_kernel **kernel);
/* The same, for a file of kernels/ops/ that needs nothing but the dialect and the files before it. */
stencil_status stencil_kernel_create_op(stencil_context *context, stencil_dtype dtype,
                                        const stencil_file *const files[2], const char *name, stencil_kernel **kernel);
void stencil_kernel_release(stencil_kernel *kernel);

/* These give the next launch's arguments, in order. A failure shows at the launch. NULL memory is a null pointer. */
void stencil_kernel_pass_memory(stencil_kernel *kernel, const stencil_memory *memory);
void stencil_kernel_pass_value(stencil_kernel *kernel, const void *value, size_t bytes);
void stencil_kernel_pass_long(stencil_kernel *kernel, int64_t value);

/* Enqueues at least `items` work-items, in groups of `group` or the largest that the kernel allows. Kernels check their
 * own bounds. A CPU driver compiles again for each group size, so each kernel keeps to one. */
stencil_status stencil_kernel_launch(stencil_kernel *kernel, const int64_t items[3], const int64_t group[3]);
/* The same, for a plain list of items. */
stencil_status stencil_kernel_launch_list(stencil_kernel *kernel, int64_t items);

#endif
