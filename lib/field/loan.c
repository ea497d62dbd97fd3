/* Lends a field's memory to the caller's own kernels. */
#include <math.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"
#include "device/opencl/interop.h"
#include "field/field.h"

stencil_status stencil_field_lend(stencil_field *field, int writes, stencil_loan *loan) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(loan);
    if (!stencil_grid_has_ranks(field->grid))
        STENCIL_TRY(stencil_grid_check_whole(field->grid, "lending a field to one queue"));
    if (writes)
        STENCIL_TRY(stencil_field_check_writable(field));
    const stencil_store *store = &field->store;
    STENCIL_TRY(stencil_memory_claim(store->memory));
    const stencil_image *image = stencil_memory_image(store->memory);
    stencil_loan filled = {.memory = stencil_memory_handle(store->memory),
                           .storage = stencil_store_storage(store),
                           .dtype = store->dtype,
                           .scale = ldexp(1, store->exponent),
                           .offset = image ? 0 : stencil_layout_index(&store->layout, field->interior.begin),
                           .channels = image ? image->channels : 0,
                           .first_layer = stencil_image_first_layer(store->memory)};
    for (int outer = 0; outer < field->grid->ndim; outer++) {
        int axis = stencil_axis_inner(field->grid->ndim, outer);
        filled.pitch[outer] = image ? 0 : store->layout.pitch[axis];
        filled.corner[outer] = image ? field->interior.begin[axis] : 0;
    }
    STENCIL_TRY(stencil_options_write(loan, &filled, sizeof filled, "stencil_loan"));
    field->values_version += writes != 0;
    return STENCIL_OK;
}

stencil_status stencil_field_take_back(stencil_field *field, int64_t count, const cl_event *events) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    stencil_memory_take_back(field->store.memory);
    return stencil_context_follow(field->grid->context, count, events);
}
