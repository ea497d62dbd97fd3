/* A field's memory, for other libraries to use in place. Include stencil.h, which has the conventions. */
#ifndef STENCIL_TENSOR_H
#define STENCIL_TENSOR_H

#include <stencil/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stencil_tensor stencil_tensor;

typedef struct stencil_tensor_options {
    uint64_t size;
    int64_t writes; /* Not zero: the caller may write the grid's cells, before its next call on the field. */
    int64_t copies; /* Not zero: it is a copy on the same device, in C order with no gaps. Float16 becomes float32. */
} stencil_tensor_options;

#define STENCIL_TENSOR(...) STENCIL_OPTIONS(stencil_tensor_options, __VA_ARGS__)

/* Waits for the queued work, and gives the field's current values where they are: in the host's memory on a CPU, or in
 * the device's through CUDA. `options` may be NULL. Other devices and split grids are STENCIL_UNSUPPORTED, and so are
 * images and float16 unless it `copies`.
 *
 * A tensor shows the field until that is stepped, tuned, loaded or given to a new solver. After that its values mean
 * nothing and must not be written, but its memory lasts until it is released. While a tensor of a CUDA device lives,
 * the context's work waits for all that was queued on that device before it, unless the context is on your stream. */
STENCIL_API stencil_status stencil_field_share(stencil_field *field, const stencil_tensor_options *options,
                                               stencil_tensor **tensor);
/* Any thread may call it. */
STENCIL_API void stencil_tensor_release(stencil_tensor *tensor);

/* Cell (i, j, k) is element i * pitch[0] + j * pitch[1] + k * pitch[2] from `data`. */
typedef struct stencil_tensor_info {
    uint64_t size; /* Set by the caller. */
    void *data;
    int64_t ordinal; /* CUDA's number for the device that `data` is on, or -1 for the host. */
    int64_t dtype;   /* A stencil_dtype. */
    int64_t ndim;
    int64_t shape[STENCIL_MAX_AXES];
    int64_t pitch[STENCIL_MAX_AXES];
} stencil_tensor_info;

STENCIL_API stencil_status stencil_tensor_get_info(const stencil_tensor *tensor, stencil_tensor_info *info);

/* Makes DLPack's DLManagedTensorVersioned, of version 1.0, or unless `versioned` its older DLManagedTensor. That keeps
 * the tensor alive until its own deleter is called. */
STENCIL_API stencil_status stencil_tensor_to_dlpack(stencil_tensor *tensor, int versioned, void **managed);

#ifdef __cplusplus
}
#endif

#endif
