/* A field's memory in other hands. */
#ifndef STENCIL_FIELD_TENSOR_H
#define STENCIL_FIELD_TENSOR_H

#include "base/references.h"
#include "device/device.h"

struct stencil_tensor {
    stencil_references references;
    stencil_memory *memory; /* Exposed. */
    stencil_tensor_options options;
    stencil_tensor_info info;
};

#endif
