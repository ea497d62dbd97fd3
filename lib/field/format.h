/* The choice of an image format. Drivers list formats that do not work, so each is tried before it is used. */
#ifndef STENCIL_FIELD_FORMAT_H
#define STENCIL_FIELD_FORMAT_H

#include "field/store.h"

/* Completes `image`, which has its storage, type, axes and size, or refuses it. */
stencil_status stencil_image_choose(stencil_context *context, stencil_image *image);

/* Adds kernels/storage/image.cl, with its constants. STENCIL_NDIM and STENCIL_CHANNELS must be defined. */
void stencil_image_include(const stencil_image *image, stencil_text *source);

/* Passes one time level of an image or a buffer. */
void stencil_kernel_pass_level(stencil_kernel *kernel, const stencil_memory *level);

#endif
