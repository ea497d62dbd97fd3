/* libstencil inside a program that uses CUDA itself. It needs none of CUDA's headers. The conventions are those of
 * stencil.h, and stencil_field_share gives a field's device pointer and pitches. */
#ifndef STENCIL_CUDA_H
#define STENCIL_CUDA_H

#include <stencil/stencil.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds a folder in which NVRTC is sought, before the loader's own. It counts until a CUDA device is first opened. */
STENCIL_API stencil_status stencil_cuda_add_folder(const char *folder);

/* Works on the caller's cudaStream_t or CUstream, which must outlive the context and all that is made on it. It must
 * be of the primary context of the device with CUDA's number `ordinal`, as the runtime's streams are. NULL is the
 * legacy default stream. The per-thread stream is refused. */
STENCIL_API stencil_status stencil_context_adopt_stream(int64_t ordinal, void *stream, stencil_context **context);

/* The stream that a context works on, with all of its work so far. */
STENCIL_API stencil_status stencil_context_get_stream(stencil_context *context, void **stream);

/* As stencil_field_write, for `values` whose data is in a CUDA device's memory. It waits for that device's work before
 * it reads, and is done when it returns. Strides need a shape. The values stay on the device if the field is in a
 * buffer there, and they have its type, which is not float16, the box's shape and contiguous rows. */
STENCIL_API stencil_status stencil_field_write_cuda(stencil_field *field, const stencil_box *box,
                                                    const stencil_array *values);

/* Waits for the work of the CUDA device that holds `address`, and copies `bytes` from there to the host's `data`. */
STENCIL_API stencil_status stencil_cuda_fetch(void *address, void *data, uint64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
