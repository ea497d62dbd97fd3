/* What the files that serve every back end share. No entry of a back end's table may call it. */
#ifndef STENCIL_DEVICE_COMMON_H
#define STENCIL_DEVICE_COMMON_H

#include "base/os.h"
#include "device/backend.h"

stencil_status stencil_device_find(int64_t index, stencil_device **device);

/* Opens `created` on its device and hands it over, or releases it if that or `status` is a failure. */
stencil_status stencil_context_complete(stencil_context *created, stencil_status status, stencil_context **context);

/* Counts `bytes` against the device, for a `handle` that the caller then makes. */
stencil_status stencil_memory_reserve(stencil_context *context, size_t bytes, const char *what,
                                      stencil_memory **memory);
/* A part of `whole`, likewise without a handle. */
stencil_status stencil_memory_divide(stencil_memory *whole, int64_t start, size_t bytes, stencil_memory **part);

/* Gives the pool that holds all the buffers, or NULL if there are none. `moved` says whether it had to be made. */
stencil_status stencil_pool_gather(stencil_context *context, stencil_memory *const *buffers, int count,
                                   stencil_memory **pool, bool *moved);
/* Finds or makes the table of where the buffers start in their pool. It lasts until the next call for this kernel. */
stencil_status stencil_offsets_get(stencil_kernel *kernel, stencil_memory *const *buffers, int count,
                                   const stencil_memory **table);
/* With all that follow it. */
void stencil_offsets_release(stencil_offsets *offsets);

/* Finds the program with this source, or compiles it for the kernel `name`. It lives as long as the context's scope. */
stencil_status stencil_program_get(stencil_context *context, const stencil_text *source, unsigned flags,
                                   const char *name, const stencil_program **program);
/* Those of an adopted scope. */
void stencil_programs_release(stencil_context *context);

/* The largest part of `wanted` that the kernel allows. */
void stencil_kernel_fit_group(const stencil_kernel *kernel, const int64_t wanted[3], int64_t group[3]);

/* A driver hangs in the child of a process that has used it. The first call claims the drivers for this process. */
stencil_status stencil_process_claim(void);

#endif
