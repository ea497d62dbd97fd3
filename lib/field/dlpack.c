/* A tensor in the structs of DLPack. */
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/view.h"
#include "field/tensor.h"

enum { ON_CPU = 1, ON_CUDA = 2 };
enum { SIGNED = 0, UNSIGNED = 1, FLOATING = 2 };
enum { READ_ONLY = 1 };

typedef struct {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_managed {
    dl_tensor tensor;
    void *owner;
    void (*deleter)(struct dl_managed *self);
} dl_managed;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *owner;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

static void delete_managed(dl_managed *self) {
    stencil_tensor_release(self->owner);
    free(self);
}

static void delete_versioned(dl_versioned *self) {
    stencil_tensor_release(self->owner);
    free(self);
}

/* DLPack would have `data` aligned, with the rest in `byte_offset`, but says that consumers do not keep to that. */
static dl_tensor describe(stencil_tensor_info *info) {
    return (dl_tensor){.data = info->data,
                       .device_type = info->ordinal < 0 ? ON_CPU : ON_CUDA,
                       .device_id = info->ordinal < 0 ? 0 : (int32_t)info->ordinal,
                       .ndim = (int32_t)info->ndim,
                       .code = info->dtype == STENCIL_I32  ? SIGNED
                               : info->dtype == STENCIL_U8 ? UNSIGNED
                                                           : FLOATING,
                       .bits = (uint8_t)(8 * stencil_dtype_bytes((stencil_dtype)info->dtype)),
                       .lanes = 1,
                       .shape = info->shape,
                       .strides = info->pitch};
}

stencil_status stencil_tensor_to_dlpack(stencil_tensor *tensor, int versioned, void **managed) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(tensor);
    STENCIL_REQUIRE(managed);
    void *created = stencil_host_allocate(1, versioned ? sizeof(dl_versioned) : sizeof(dl_managed), "a tensor");
    if (!created)
        return STENCIL_NO_MEMORY;
    if (versioned)
        *(dl_versioned *)created = (dl_versioned){
            1, 0, tensor, delete_versioned, tensor->options.writes ? 0 : READ_ONLY, describe(&tensor->info)};
    else
        *(dl_managed *)created = (dl_managed){describe(&tensor->info), tensor, delete_managed};
    stencil_references_add(&tensor->references);
    *managed = created;
    return STENCIL_OK;
}
