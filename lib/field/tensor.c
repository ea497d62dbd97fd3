#include "field/tensor.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "field/cells.h"
#include "field/field.h"

static stencil_status expose(const stencil_field *field, const stencil_store *store, int64_t first,
                             stencil_tensor *tensor) {
    stencil_tensor_info *info = &tensor->info;
    void *address = NULL;
    STENCIL_TRY(stencil_memory_expose(store->memory, &address, &info->ordinal));
    tensor->memory = store->memory;
    info->data = (char *)address + first * (int64_t)stencil_dtype_bytes(store->dtype);
    info->dtype = store->dtype;
    info->ndim = field->grid->ndim;
    for (int outer = 0; outer < field->grid->ndim; outer++) {
        int axis = stencil_axis_inner(field->grid->ndim, outer);
        info->shape[outer] = field->grid->shape[axis];
        info->pitch[outer] = store->layout.pitch[axis];
    }
    return STENCIL_OK;
}

static stencil_status expose_copy(const stencil_field *field, stencil_tensor *tensor) {
    const int64_t *shape = field->grid->shape;
    stencil_store copy = {.layout.pitch = {shape[1] * shape[2], shape[2], 1},
                          .dtype = stencil_dtype_shown(field->store.dtype)};
    size_t bytes = (size_t)stencil_cells_count(field->interior) * stencil_dtype_bytes(copy.dtype);
    STENCIL_TRY(stencil_memory_create(field->grid->context, bytes, NULL, "a copy of a field", &copy.memory));
    stencil_status status = stencil_store_pack(&field->store, field->interior, copy.memory, 0);
    if (status == STENCIL_OK)
        status = expose(field, &copy, 0, tensor);
    stencil_memory_release(copy.memory);
    return status;
}

static stencil_status expose_own(stencil_field *field, stencil_tensor *tensor) {
    const stencil_store *store = &field->store;
    if (store->dtype == STENCIL_F16)
        return stencil_fail(STENCIL_UNSUPPORTED, "a float16 field holds scaled values, so only a copy can be shared");
    if (stencil_memory_image(store->memory))
        return stencil_fail(STENCIL_UNSUPPORTED, "an image has no address: share a copy, or use buffer storage");
    STENCIL_TRY(tensor->options.writes ? stencil_field_check_writable(field) : STENCIL_OK);
    STENCIL_TRY(expose(field, store, stencil_layout_index(&store->layout, field->interior.begin), tensor));
    field->values_version += tensor->options.writes != 0;
    return STENCIL_OK;
}

stencil_status stencil_field_share(stencil_field *field, const stencil_tensor_options *options,
                                   stencil_tensor **tensor) {
    STENCIL_ENTER();
    stencil_tensor_options given;
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(tensor);
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_tensor_options"));
    STENCIL_TRY(stencil_grid_check_whole(field->grid, "sharing a field's memory"));
    stencil_tensor *created = stencil_host_allocate(1, sizeof *created, "a tensor");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->options = given;
    stencil_status status = given.copies ? expose_copy(field, created) : expose_own(field, created);
    if (status == STENCIL_OK)
        *tensor = created;
    else
        free(created);
    return status;
}

void stencil_tensor_release(stencil_tensor *tensor) {
    STENCIL_ENTER();
    if (!tensor || !stencil_references_drop(&tensor->references))
        return;
    stencil_memory_conceal(tensor->memory);
    free(tensor);
}

stencil_status stencil_tensor_get_info(const stencil_tensor *tensor, stencil_tensor_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(tensor);
    STENCIL_REQUIRE(info);
    return stencil_options_write(info, &tensor->info, sizeof tensor->info, "stencil_tensor_info");
}
